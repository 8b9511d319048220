"""What clients do with runs, whether they come over HTTP or MCP. Every method blocks.

`owner` is the id of the caller's key, or nothing on a server without keys.
"""

import json
from collections.abc import Callable, Iterable
from functools import partial

from citewell.domain.documents import UPLOAD, Document, sha256
from citewell.domain.errors import ConflictError, UsageError
from citewell.domain.options import Options
from citewell.domain.report import Report
from citewell.domain.unfinished import can_go_on, spent_caps
from citewell.jobs.interrupted import mark_killed, so_far, stopped
from citewell.jobs.table.requests import extending, tabling
from citewell.researcher.arguments import refreshing, tidy
from citewell.service import deleting, requests
from citewell.service.capabilities import Capabilities
from citewell.service.following import OTHERS, carried
from citewell.service.versions import new_versions
from citewell.store.collections import Collections
from citewell.store.queue import Queue, stale_answer
from citewell.store.runs import GroupSummary, RunSummary, Served, Store
from citewell.store.uploads import Uploads
from citewell.store.uses import used_uploads


class Service:
    def __init__(
        self, capabilities: Capabilities, store: Store, dispatch: Callable[[str], None]
    ) -> None:
        """`dispatch` hands a run that has been queued to a worker."""
        self.capabilities = capabilities
        self.store = store
        self.queue = Queue(store.database)
        self.uploads = Uploads(store.database)
        self.collections = Collections(store.database)
        self._dispatch = dispatch

    def research(self, owner: str, request: requests.Research, once: str | None = None) -> str:
        """The new run's id. With a key `once` that was used before, that of the earlier run."""
        base = Options()
        having: list[Document] = []
        if request.follow:
            base, having = carried(self.store, self.report(owner, request.follow), request.keep)
        elif request.keep is not None:
            raise UsageError("`keep` is for a follow-up. Give `follow` too.")
        how = request.model_dump(include={"depth", "clarify", "strict"})
        how |= {"rounds": request.max_iterations, "review": request.enable_human_review}
        if request.tools is not None:
            how["tools"] = self.capabilities.tools(request.tools)
        return self._searching(owner, request, base.model_copy(update=how), having, once)

    def table(self, owner: str, request: requests.Tabling, once: str | None = None) -> str:
        wanted = tabling(request.columns, request.per_document, request.rows)
        return self._searching(owner, request, wanted, [], once)

    def extend(self, owner: str, run_id: str, request: requests.Extending, once: str | None) -> str:
        store, earlier = self.store, self.report(owner, run_id)
        wanted = extending(earlier, store.options(run_id), request.columns, request.rows)
        options = self.capabilities.spending(request, wanted)
        having = store.documents(run_id).values()
        return self._started(self._create(owner, earlier.question, options, having, request, once))

    def check(self, owner: str, request: requests.Checking, once: str | None = None) -> str:
        from citewell.jobs.audit.job import require_type

        if (request.text is None) == (request.upload is None):
            raise UsageError("Give the report either as `text` or as an `upload`.")
        options = self.capabilities.spending(request, Options(offline=request.offline))
        pasted = None
        if request.text is not None:
            data = request.text.encode(errors="replace")
            plain = Document(url="", title="A pasted report", text=data.decode().replace("\0", " "))
            upload_id = pasted = self.uploads.add(owner, deleting.PASTED, data, plain).id
            name = "a pasted report"
        else:
            upload_id = request.upload or ""
            name = self.uploads.get(owner, upload_id).name
            require_type(name)
        options = options.model_copy(update={"audit": f"{UPLOAD}{upload_id}"})
        try:
            run_id = self._create(owner, f"Check of {name}", options, [], request, once)
        except Exception:
            for upload in used_uploads(self.store.database, owner) if pasted else ():
                if upload.id == pasted and not (upload.runs or upload.collections):
                    self.uploads.delete(owner, upload.id)
            raise
        return self._started(run_id)

    def refresh(self, owner: str, run_id: str, request: requests.Spending, once: str | None) -> str:
        store, earlier = self.store, self.report(owner, run_id)
        stored = store.options(run_id)
        # The folders are the workers' to look for.
        inherited = refreshing(earlier, stored, store.topics(run_id))
        own = [document for document in store.documents(run_id).values() if document.is_upload]
        given = request.uploads if isinstance(request, requests.Refreshing) else []
        newer = new_versions(self.uploads, owner, own, given, store.summary(run_id).created_at)
        versions = {url: document.url for url, document in newer.items()}
        options = self.capabilities.spending(
            request, inherited.model_copy(update={"docs": stored.docs, "new_versions": versions})
        )
        having = [newer.get(document.url, document) for document in own]
        return self._started(self._create(owner, earlier.question, options, having, request, once))

    def answer(
        self, owner: str, run_id: str, approved: bool, feedback: str | None, pause: str | None
    ) -> int:
        """Go on after a pause. Gives the number of the run's last event before that."""
        said = tidy(feedback, "feedback") if feedback and feedback.strip() else None
        answer: dict[str, object] = {"approved": approved, "feedback": said}
        return self._continue(owner, run_id, ["paused"], answer, pause=pause)

    def retry(self, owner: str, run_id: str, request: requests.Spending) -> int:
        """Go on with a run that failed, was cancelled or is partial, with any new model or caps."""
        report, before = self.report(owner, run_id), self.store.options(run_id)
        options = self.capabilities.spending(request, before)
        if report.status == "partial" and not can_go_on(report, before, options):
            spent = [f"{cap.name} above {cap.value:.12g}" for cap in spent_caps(report, before)]
            fix = f"Give a {' or '.join(spent)}." if spent else "It has no work of its own left."
            raise ConflictError(f"Run {run_id} cannot go on. {fix}")
        when = ["failed", "cancelled", "partial"]
        return self._continue(owner, run_id, when, None, options=options)

    def runs(
        self, owner: str, having: str, limit: int, after: str, group: str = ""
    ) -> list[RunSummary]:
        mark_killed(self.store)
        return self.store.summaries(owner, having, limit, after, group)

    def grouped(
        self, owner: str, having: str, limit: int, after: str
    ) -> tuple[list[GroupSummary], str | None]:
        mark_killed(self.store)
        return self.store.grouped(owner, having, limit, after)

    def cancel(self, owner: str, run_id: str) -> None:
        report = self.report(owner, run_id)
        if not self.queue.stop(stopped(report, "cancelled", "The run was cancelled.")):
            raise ConflictError(f"Run {run_id} has already ended.")

    def delete(self, owner: str, run_id: str, with_uploads: bool = False) -> None:
        self.queue.stop(stopped(self.report(owner, run_id), "cancelled", "The run was deleted."))
        deleting.delete_run(self.store, run_id, with_uploads)

    def named_collections(self, owner: str, wanted: Iterable[str]) -> dict[str, str]:
        """Their names by id, for a run's options."""
        found = [self.collections.get(owner, called) for called in wanted]
        for collection in found:
            if not collection.files:
                raise UsageError(f"The collection {collection.name!r} has no files. Add some.")
        return {collection.id: collection.name for collection in found}

    def report(self, owner: str, run_id: str) -> Report:
        self.store.summary(run_id, owner)
        mark_killed(self.store, run_id)
        return so_far(self.store, run_id)

    def _searching(
        self,
        owner: str,
        request: requests.Searching,
        base: Options,
        having: list[Document],
        once: str | None,
    ) -> str:
        question = tidy(request.topic, "topic")
        others = isinstance(request, requests.Research) and OTHERS in (request.keep or ())
        options = self.capabilities.searching(request, base, bool(having), others)
        had = {document.url for document in having}
        named = (self.uploads.document(owner, each) for each in dict.fromkeys(request.uploads))
        sent = [document for document in named if document.url not in had]
        names = [*options.uploads, *(document.title for document in sent)]
        held = options.collections | self.named_collections(owner, request.collections)
        options = options.model_copy(update={"uploads": names, "collections": held})
        return self._started(
            self._create(owner, question, options, [*having, *sent], request, once)
        )

    def _create(
        self,
        owner: str,
        question: str,
        options: Options,
        having: Iterable[Document],
        request: requests.RequestBody,
        once: str | None,
    ) -> str:
        served = Served(owner)
        if once:
            earlier = options.refreshes or options.extends
            # Fields that came later count only if given, so that a repeat may span an upgrade.
            unsaid = {"collections", "keep"} - request.model_fields_set
            asked = json.dumps(
                [type(request).__name__, earlier, request.model_dump(exclude=unsaid)]
            )
            served = Served(owner, sha256(json.dumps([owner, once])), sha256(asked))
        return self.store.create(question, options, having, served)

    def _started(self, run_id: str) -> str:
        self._dispatch(run_id)
        return run_id

    def _continue(
        self,
        owner: str,
        run_id: str,
        when: list[str],
        answer: dict[str, object] | None,
        *,
        pause: str | None = None,
        options: Options | None = None,
    ) -> int:
        self.store.summary(run_id, owner)
        self.store.database.reserve.require()
        admit = partial(self.store.keys.admit, owner=owner)
        last = self.queue.continue_(run_id, when, answer, admit, pause=pause, options=options)
        if last is None and pause is not None:
            raise stale_answer(run_id)
        if last is None:
            raise ConflictError(f"Run {run_id} is not {' or '.join(when)}.")
        self._dispatch(run_id)
        return last
