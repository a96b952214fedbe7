"""Settles, before anything is spent, whose saved answers a run takes up."""

from dataclasses import replace

from goldbench.core.errors import counted, keyword
from goldbench.core.progress import announce
from goldbench.experiment.chat.model import ChatModel
from goldbench.experiment.chat.system import Chat
from goldbench.experiment.plan import Plan


def with_saved_answers(plan: Plan) -> Plan:
    """The plan with each chat model told whether to resume. It says what will be asked again."""
    models = [one.model for one in plan.systems if isinstance(one, Chat)]
    models += [judge.model for judge in plan.judges]

    def settled(model: ChatModel) -> ChatModel:
        # What was saved for a model alone could be of either of two that differ by their keys.
        alike = (one.client.address for one in models if one.service == model.service)
        credentials = {repr((one.url.params, one.headers)) for one in alike}
        return replace(model, resume=plan.resume, inherits=len(credentials) == 1)

    if not (plan.resume or plan.fresh):
        counts = {model.owner: len(settled(model).journal().read()) for model in models}
        if saved := [f"{counted(n, 'answer')} of {owner}" for owner, n in counts.items() if n]:
            announce(
                f"An earlier run saved {', '.join(saved)}. All will be asked for again. To reuse "
                f"them, stop now and pass {keyword('resume', True)}."
            )
    return replace(
        plan,
        systems=[
            replace(one, model=settled(one.model)) if isinstance(one, Chat) else one
            for one in plan.systems
        ],
        judges=[replace(judge, model=settled(judge.model)) for judge in plan.judges],
    )
