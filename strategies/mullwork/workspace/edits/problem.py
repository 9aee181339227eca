"""Why a reply is not an edit."""


class EditProblem(Exception):
    """Its message goes to the model, so it says what to send instead."""
