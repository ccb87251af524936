"""Pushing to the Hub: what was saved for the purpose and a card, and nothing else that lies beside them."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import CommitInfo, HfApi, ModelCard

CARD_NAME = "README.md"


def publish(
    save: Callable[[Path], object],
    repo_id: str,
    card: ModelCard | None = None,
    new_card: Callable[[str], ModelCard] | None = None,
    *,
    commit_message: str | None = None,
    commit_description: str | None = None,
    private: bool | None = None,
    token: bool | str | None = None,
    revision: str | None = None,
    create_pr: bool = False,
    tags: list[str] | None = None,
) -> CommitInfo:
    """Push, in one commit, the files that `save` writes into an empty folder.

    Without a `card`, the repository keeps the one that it has. If it has none, `new_card` makes one from its name.
    The other options are those of transformers' `push_to_hub`.
    """
    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
    if revision is not None and not revision.startswith("refs/pr"):
        api.create_branch(repo_id, branch=revision, exist_ok=True)

    if card is None and api.file_exists(repo_id, CARD_NAME, revision=revision):
        card = ModelCard.load(api.hf_hub_download(repo_id, CARD_NAME, revision=revision))
    elif card is None and new_card is not None:
        card = new_card(repo_id)

    with TemporaryDirectory() as folder:
        save(Path(folder))
        if card is not None:
            all_tags = [*(card.data.get("tags") or []), *(tags or [])]
            card.data["tags"] = list(dict.fromkeys(all_tags))
            card.save(Path(folder, CARD_NAME))
        return api.upload_folder(
            repo_id=repo_id,
            folder_path=folder,
            commit_message=commit_message,
            commit_description=commit_description,
            revision=revision,
            create_pr=create_pr,
        )
