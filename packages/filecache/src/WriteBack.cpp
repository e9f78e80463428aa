#include "WriteBack.hpp"

#include "comm/Warning.hpp"
#include "filecache/Together.hpp"

namespace ESR::Cache {

WriteBack::WriteBack(CacheParts& parts) : parts_(parts) {
  const std::vector<Errand> asked = parts.nodes->askEach({Task::Measure});
  const bool hasWrites =
      std::any_of(asked.begin(), asked.end(), [](const Errand& each) { return each.answer.dirty; });
  // In this order, since another cache leaves its note before it writes.
  const bool changed = parts.file->hasChangedSince(parts.mark().file, false);
  const bool shared = parts.isShared();
  if (hasWrites && ((changed && !shared) || parts.file->isReplaced())) {
    throw CacheError(
        MPI_ERR_IO, "someone else has changed " + parts.file->path() +
                        " while its cache held writes. Both are left as they are; see esr recover");
  }
  dropsPages_ = changed || shared;
  if (hasWrites) begin();
}

void WriteBack::setMark(const Mark& mark) {
  const bool drops = dropsPages_ && !isWriting_;
  parts_.breakIfItFails([&] {
    if (parts_.log) parts_.log->setMark(mark);
    parts_.nodes->askEach({Task::Publish, {}, drops ? 1U : 0U, mark});
  });
  if (drops) dropsPages_ = false;
}

void WriteBack::begin() {
  isWriting_ = true;
  setMark(parts_.mark().next(Phase::WritingBack));
}

void WriteBack::writeThrough(const Extents& extents, const std::byte* bytes) {
  // The pages that the write could get are in the log's way.
  finish();
  begin();
  const bool isLogged = parts_.log->makeRoom(extents, true);
  warnOnce(true, isLogged
                     ? "a write to " + parts_.file->path() +
                           " is too large for the pages. Such writes go to the file, one rank at a "
                           "time. esr_cache_size and the room in esr_cache_directory set the limit"
                     : "a write to " + parts_.file->path() +
                           " is too large for esr_cache_directory. Such writes go to the file, and "
                           "a crash may leave part of one");
  if (isLogged) parts_.breakIfItFails([&] { parts_.log->append(0, extents, bytes); });
  const std::exception_ptr failure = errorOf([&] {
    for (const Extent& extent : extents) {
      parts_.file->write(extent, bytes);
      bytes += extent.size;
    }
    parts_.file->sync();
  });
  // After a failure too, lest a recovery repeat the write over later ones.
  parts_.breakIfItFails([&] { commit(); });
  if (failure) std::rethrow_exception(failure);
}

void WriteBack::commit() {
  if (!isWriting_) return;
  Mark mark = parts_.mark().next(Phase::Open);
  ++mark.epoch;
  mark.file = parts_.fingerprintAfterChange();
  isWriting_ = false;
  setMark(mark);
}

void WriteBack::finish(Phase phase) {
  if (!isWriting_ && !dropsPages_ && phase == Phase::Open) return;
  Mark mark = parts_.mark().next(isWriting_ ? Phase::Open : phase);
  // What a write-back that failed has left of the file must be what a recovery finds.
  if (isWriting_) errorOf([&] { parts_.file->sync(); });
  if (mark.phase == Phase::Open) mark.file = parts_.fingerprintAfterChange();
  setMark(mark);
}

}  // namespace ESR::Cache
