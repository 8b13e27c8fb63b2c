// Search and filters for the list of tools. It ranks as `toolcrib search` does, and a test holds the two together.
"use strict";

const PAGE_SIZE = 250;
const WHOLE_NAME = 100;
const HUMP = /([a-z0-9](?=[A-Z])|[A-Z](?=[A-Z][a-z]{2}))/g;
const PLURALS = [["s", ""], ["es", ""], ["ies", "y"]];

const form = document.getElementById("search");
const list = document.getElementById("tools");
const more = document.getElementById("more");
const tools = [...list.children].map((row, index) => ({ row, ...searchIndex.tools[index] }));
let matches = tools;

function wordsOf(query) {
  const folded = query.replace(HUMP, "$1 ").normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return [...new Set(folded.match(/[\p{L}\p{N}]+/gu))];
}

// A function that says how well the word fits a field: itself, its other number, a word's start, a part of one.
function fitter(word) {
  const singulars = PLURALS.filter(([plural]) => word.length > 3 && word.endsWith(plural))
    .map(([plural, singular]) => word.slice(0, -plural.length) + singular);
  const others = [`${word}s`, `${word}es`, word.replace(/y$/, "ies"), ...singulars].map((other) => ` ${other} `);
  const fitsInside = word.length > 2 || /[^ -~]/.test(word);
  return (field) => {
    if (field.includes(` ${word} `)) return 5;
    if (others.some((other) => field.includes(other))) return 4;
    if (field.includes(` ${word}`)) return 2;
    return Number(fitsInside && field.includes(word));
  };
}

function ranked(candidates, fitters) {
  let most = 1;
  let best = [];
  for (const tool of candidates) {
    const fits = fitters.map((fit) => tool.terms.map(fit));
    const found = fits.filter((row) => row.some(Boolean)).length;
    if (found > most) [most, best] = [found, []];
    if (found < most) continue;
    const weighed = fits.flatMap((row) => row.map((fit, field) => fit * searchIndex.weights[field]));
    const inName = fits.filter((row) => row[0] > 2).length;
    const nameLength = tool.terms[0].split("|")[0].trim().split(" ").length;
    const bonus = Math.floor((WHOLE_NAME * inName) / nameLength);
    best.push({ ...tool, score: weighed.reduce((sum, part) => sum + part, bonus) });
  }
  return best.sort((one, other) => other.score - one.score);
}

// The count goes into the history's entry, so that Back finds the rows that were there.
function showUpTo(count) {
  list.replaceChildren(...matches.slice(0, count).map((tool) => tool.row));
  more.hidden = matches.length <= count;
  if (history.state?.count !== count) history.replaceState({ count }, "");
}

function update(count = PAGE_SIZE) {
  const chosen = chosenIn(form);
  const filters = chosen.filter(([name]) => name !== "q");
  const passing = tools.filter((tool) => filters.every(([name, values]) => values.some((v) => tool[name].includes(v))));
  const query = form.elements.q.value.trim();
  matches = query ? ranked(passing, wordsOf(query).map(fitter)) : passing;
  showUpTo(count);
  form.elements.found.value = countText(matches.length, tools.length, chosen.length);
  document.getElementById("nothing").hidden = matches.length > 0;
  showChoices(form);
}

function moveFocus(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const stops = [form.elements.q, ...list.querySelectorAll("a")];
  // With nothing focused, as after Back, the keys go to a search's results. Otherwise they scroll the page.
  const at = event.target === document.body && form.elements.q.value ? 0 : stops.indexOf(event.target);
  if (!step || at < 0) return;
  event.preventDefault();
  stops[at + step]?.focus();
}

onChoice(form, () => update());
form.addEventListener("reset", () => form.elements.q.focus());
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (form.elements.q.value.trim()) list.querySelector("a")?.click();
});
more.addEventListener("click", () => {
  const shown = list.children.length;
  showUpTo(shown + PAGE_SIZE);
  list.children[shown].querySelector("a").focus();
});
addEventListener("keydown", moveFocus);

readAddress(form);
if (form.elements.q.value && !history.state) form.elements.q.focus();
update(history.state?.count);
