"""Pushing a model to the Hub: its own files and its card, and nothing else that lies beside them."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import HfApi, ModelCard


def publish(
    model: Any,
    repo_id: str,
    card: ModelCard | None,
    new_card: Callable[[Any, str], ModelCard] | None,
    *,
    commit_message: str | None = None,
    commit_description: str | None = None,
    private: bool | None = None,
    token: bool | str | None = None,
    revision: str | None = None,
    create_pr: bool = False,
    max_shard_size: int | str = "50GB",
    tags: list[str] | None = None,
) -> Any:
    """Make one commit. Without a `card`, the repository keeps its own or, if it has none, gets a `new_card`."""
    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
    if revision is not None and not revision.startswith("refs/pr"):
        api.create_branch(repo_id, branch=revision, exist_ok=True)
    if card is None and api.file_exists(repo_id, "README.md", revision=revision):
        card = ModelCard.load(api.hf_hub_download(repo_id, "README.md", revision=revision))
    elif card is None and new_card is not None:
        card = new_card(model, repo_id)
    with TemporaryDirectory() as folder:
        model.save_pretrained(folder, max_shard_size=max_shard_size)
        if card is not None:
            every = [*(card.data.get("tags") or []), *(model.model_tags or []), *(tags or [])]
            card.data["tags"] = list(dict.fromkeys(every))
            card.save(Path(folder, "README.md"))
        return api.upload_folder(
            repo_id=repo_id,
            folder_path=folder,
            commit_message=commit_message or f"Upload {type(model).__name__}",
            commit_description=commit_description,
            revision=revision,
            create_pr=create_pr,
        )
