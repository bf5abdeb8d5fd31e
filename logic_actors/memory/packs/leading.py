"""Which task a pack leads with: the reader's own, or the one that matches a question."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from logic_actors.memory.checkpoints import tasks
from logic_actors.memory.checkpoints.code_state import CodeState
from logic_actors.memory.checkpoints.file_history import FileMention
from logic_actors.memory.checkpoints.tasks import Task
from logic_actors.memory.database import Database
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.search.subjects import telling_words
from logic_actors.memory.search.tokenizer import words
from logic_actors.memory.search.topics import Topic
from logic_actors.memory.stored_text import fingerprint
from logic_actors.text import brief

_CANDIDATES = 30
_TITLE_WEIGHT = 3
_DONE_WEIGHT = 0.6
_TASKS_OF = {
    Corpus.CHECKPOINTS: """SELECT c.id, t.id FROM json_each(?) CROSS JOIN checkpoints AS c ON c.id = value
        CROSS JOIN tasks AS t ON t.project = c.project AND t.fingerprint = c.task_fingerprint""",
    Corpus.FINDINGS: """SELECT finding, task FROM json_each(?) CROSS JOIN task_findings ON finding = value
        LIMIT 300""",
}


@dataclass(frozen=True, slots=True)
class TaskMatch:
    task: Task
    shares_only: Sequence[str] = ()
    """The words that they share, quoted, if the question and the task's title each have one that the other lacks."""


def own_task(db: Database, project_id: int, agent: str, code: CodeState | None) -> Task | None:
    """Return an open handoff to the agent, or else the last open task of its branch or worktree."""
    handed = tasks.handed_to(db, project_id, agent, code)
    return handed[0] if handed else tasks.task_at(db, project_id, code) if code else None


def last_task(db: Database, project_id: int) -> Task | None:
    """Return the last open task, or else the last that was done."""
    return next(iter(tasks.newest_tasks(db, project_id, 1) or tasks.newest_tasks(db, project_id, 1, done=True)), None)


def matching_task(
    db: Database, project_id: int, question: str, topic: Topic, on_file: Sequence[FileMention], *, only_titles: bool
) -> TaskMatch | None:
    """Return the task that best matches the question. Failing that, one whose checkpoint names the file asked about.

    With `only_titles`, for a question that may have no subject, a task matches only if its title has all the words.
    """
    if named := tasks.find_task(db, project_id, fingerprint(question)):
        return TaskMatch(named)
    in_title = {hit.id: set(hit.shares) for hit in topic.search(Corpus.TASKS, _CANDIDATES)}
    in_body = _best_records(db, topic)
    ranked = []
    for task in tasks.select_tasks(db, "id IN (SELECT value FROM json_each(?))", (json.dumps([*in_title, *in_body]),)):
        titled = in_title.get(task.id, set())
        shared, title_length = titled | in_body[task.id], len(telling_words(task.title))
        if only_titles and not titled >= topic.words.keys():
            continue
        if _shares_only_the_verb(topic, task, shared):
            continue
        if _is_match(len(topic.words), len(shared), len(titled), title_length):
            score = _weight(topic, shared) + (_TITLE_WEIGHT - 1) * _weight(topic, titled)
            score *= (1 + len(titled) / max(title_length, 1)) * (_DONE_WEIGHT if task.done else 1)
            ranked.append(((round(score, 6), task.time, task.latest), task, shared, len(titled) < title_length))
    if ranked:
        _, task, shared, is_partial = max(ranked, key=lambda candidate: candidate[0])
        has_more = len(shared) < len(topic.words) if task.title else 2 * len(shared) <= len(topic.words)
        return TaskMatch(task, _shared_words(topic, shared) if has_more and (is_partial or not task.title) else ())
    naming = (tasks.find_task(db, project_id, mention.checkpoint.task_fingerprint) for mention in on_file)
    return next((TaskMatch(task) for task in naming if task), None)


def _shared_words(topic: Topic, shared: set[str]) -> list[str]:
    """Quote the question's words that hold a shared term. "PowerShell" shares only a part with "shell"."""
    partly = {word for term, word in topic.words.items() if term not in shared}
    found = dict.fromkeys(word for term, word in topic.words.items() if term in shared)
    return [f'{"part of " * (word in partly)}"{brief(word, 40)}"' for word in found]


def _best_records(db: Database, topic: Topic) -> defaultdict[int, set[str]]:
    """Return, by task, the topic's terms in its best record. A long history would hold any words between them."""
    best: defaultdict[int, set[str]] = defaultdict(set)
    for corpus, sql in _TASKS_OF.items():
        terms = {hit.id: set(hit.shares) for hit in topic.search(corpus, _CANDIDATES)}
        for id, task in db.execute(sql, (json.dumps(list(terms)),)):
            best[task] = max(best[task], terms[id], key=lambda held: _weight(topic, held))
    return best


def _shares_only_the_verb(topic: Topic, task: Task, shared: set[str]) -> bool:
    """Whether both open with their one shared word and then differ, as "Upgrade Django" and "Upgrade React" do."""
    pair = ((topic.text, topic.words), (task.title, telling_words(task.title)))
    return len(shared) == 1 and all(
        len(terms) > 1 and [word.stem for word in words(text)[:1]] == list(shared) for text, terms in pair
    )


def _is_match(asked: int, shared: int, in_title: int, title_length: int) -> bool:
    """One word is enough if it is in the title and much of the question or of the title. Elsewhere it takes more."""
    if in_title > 1 or (in_title and (shared > 1 or asked <= 3 or title_length <= 2)):
        return True
    return 2 * shared > asked or shared >= 3 or (shared == 2 and asked == 4)


def _weight(topic: Topic, terms: set[str]) -> float:
    return sum(math.log(1 + topic.documents / (topic.holders[term] + 0.5)) for term in terms)
