import pytest

from thinktui.core.model.identity import Project


@pytest.mark.parametrize("make", [lambda git: git.mkdir(), lambda git: git.write_text("")], ids=["folder", "file"])
def test_an_empty_dot_git_is_no_repository(home, make):
    make(home / ".git")
    for name in ("one", "two"):
        (home / name).mkdir()
        assert Project(folder=str(home / name)).id == str((home / name).resolve())


@pytest.mark.parametrize(
    ("head", "branch"),
    [("ref: refs/heads/fix/pool\n", "fix/pool"), ("0123456789" * 4, "0123456"), ("ref: refs/heads/.invalid\n", None)],
)
def test_the_branch_is_shown_only_where_head_names_it(home, head, branch):
    (home / ".git").mkdir()
    (home / ".git" / "HEAD").write_text(head)
    (home / "src").mkdir()
    project = Project(folder=str(home / "src"))
    assert (project.id, project.git_branch()) == (str(home.resolve()), branch)
