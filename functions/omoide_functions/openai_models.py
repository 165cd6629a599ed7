"""The personas, as OpenAI's list of models. Each is listed again as a model that never records."""

from typing import Any

from omoide.base.errors import NotFoundError
from omoide_functions.web import Request

OFF_THE_RECORD = ":off-the-record"  # after a persona's name, which never holds a colon


def all_models(request: Request) -> dict[str, Any]:
    personas = [persona.called for persona in request.account.personas.values()]
    twins = [] if request.services.settings.require_record else [name + OFF_THE_RECORD for name in personas]
    return {"object": "list", "data": [*map(_model_json, personas + twins)]}


def one_model(request: Request, name: str) -> dict[str, Any]:
    persona = request.account.persona(name.removesuffix(OFF_THE_RECORD)).called
    if not name.endswith(OFF_THE_RECORD):
        return _model_json(persona)
    if request.services.settings.require_record:
        raise NotFoundError("The operator keeps a record of every exchange, so no model is off the record.")
    return _model_json(persona + OFF_THE_RECORD)


def _model_json(id: str) -> dict[str, Any]:
    return {"id": id, "object": "model", "created": 0, "owned_by": "omoide"}
