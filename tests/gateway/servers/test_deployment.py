from toolcrib.gateway.servers.deployment import SAMPLES, Deployment, Listing


def answer(kind, description=""):
    return Listing([{"name": "t", "description": description, "inputSchema": {"type": kind}}, "not a tool"])


def kinds(deployment):
    return sorted(listing.entries["t"][0]["inputSchema"]["type"] for listing in deployment.listings)


def test_a_new_description_is_no_new_answer():
    deployment = Deployment(hold=60)
    assert deployment.observe(answer("old"), 0) is deployment.observe(answer("old", "Reworded"), 1)
    assert not deployment.is_unsettled(1)


def test_a_replaced_list_is_forgotten_after_enough_answers_without_it():
    deployment = Deployment(hold=60)
    deployment.observe(answer("old"), 0)
    for _ in range(SAMPLES - 1):
        deployment.observe(answer("new"), 1)
        assert deployment.is_unsettled(1) and kinds(deployment) == ["new", "old"]
    deployment.observe(answer("new"), 1)
    assert not deployment.is_unsettled(1) and kinds(deployment) == ["new"]


def test_a_list_that_came_back_is_held_for_a_time_too():
    deployment = Deployment(hold=60)
    for kind in ("old", "new", "old", *["new"] * 2 * SAMPLES):
        deployment.observe(answer(kind), 1)
    assert not deployment.is_unsettled(60) and kinds(deployment) == ["new", "old"]
    deployment.observe(answer("new"), 62)
    assert kinds(deployment) == ["new"]
