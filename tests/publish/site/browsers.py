"""The two browsers, and a web server on loopback for them."""

import contextlib
import functools
import http.server
import threading

from tests.support import program

# Playwright's own profile turns off more of the same. With no name resolved, nothing can leave the machine.
_OFFLINE_FIREFOX = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.region.update.enabled": False,
    "browser.search.update": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
}
# Back then loads the page again, as in Playwright's Chromium. That is the case in which a page can lose its state.
_NO_BACK_CACHE = {"browser.sessionhistory.max_total_viewers": 0, "fission.bfcacheInParent": False}
_DARK = {"layout.css.prefers-color-scheme.content-override": 0}


def launch(browser_type, preferences=None):
    if browser_type.name == "chromium":
        return browser_type.launch(executable_path=program("chromium"))
    preferences = _OFFLINE_FIREFOX | _NO_BACK_CACHE | (preferences or {})
    # This channel drives a stock Firefox by WebDriver BiDi; the default one needs Playwright's patched build.
    return browser_type.launch(
        channel="moz-firefox", executable_path=program("firefox-esr"), firefox_user_prefs=preferences
    )


@contextlib.contextmanager
def context_in(browser, **options):
    """A context with these options. Firefox takes a colour scheme only as a preference, when it starts."""
    with contextlib.ExitStack() as stack:
        if options.get("color_scheme") == "dark" and browser.browser_type.name == "firefox":
            browser = stack.enter_context(launch(browser.browser_type, _DARK))
        yield stack.enter_context(browser.new_context(**options))


class _Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving(folder, prefixed=True):
    """The folder's address on loopback: under a path, or at the server's root."""
    root, path = (folder.parent, f"/{folder.name}") if prefixed else (folder, "")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Quiet, directory=root)) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{path}"
        finally:
            server.shutdown()
