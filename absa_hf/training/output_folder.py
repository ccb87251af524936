"""The output folder of a run: its checkpoints, and not writing over what it holds."""

from pathlib import Path

from .arguments import RunArguments
from .hyperparameters import ArgumentValues


def checkpoints_in(folder: Path) -> list[Path]:
    """Return the Trainer's checkpoints in an output folder, the latest last."""
    found = [state.parent for state in folder.glob("checkpoint-*/trainer_state.json")]
    steps = {path: path.name.removeprefix("checkpoint-") for path in found}
    return sorted((path for path, step in steps.items() if step.isdecimal()), key=lambda path: int(steps[path]))


def check_output_folder(given: ArgumentValues, run: RunArguments) -> ArgumentValues:
    """Refuse a run that would write over something. Return the arguments, with the checkpoint to resume, if any."""
    if not given.get("output_dir"):
        raise ValueError("The model needs a folder. Name one with --output-dir.")
    folder = Path(given["output_dir"])
    if folder.is_file():
        raise NotADirectoryError(f"{folder} is a file. Give a folder as --output-dir.")

    checkpoints = checkpoints_in(folder)
    if run.resume:
        if not checkpoints:
            raise FileNotFoundError(f"{folder} holds no checkpoint to go on from. Leave out --resume.")
        return given | {"resume_from_checkpoint": str(checkpoints[-1])}
    if "resume_from_checkpoint" in given:
        return given
    if checkpoints:  # Even with --overwrite, as the Trainer would mix them up with its new ones.
        raise FileExistsError(f"{folder} holds {checkpoints[-1].name} of an earlier run. Pass --resume, or remove it.")
    if folder.exists() and any(folder.iterdir()) and not run.overwrite:
        raise FileExistsError(f"{folder} is not empty. Choose another folder, or pass --overwrite.")
    return given
