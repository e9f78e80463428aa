// FileCache's reads and writes.
#include "Access.hpp"
#include "ESR_Errors.hpp"
#include "WriteBack.hpp"
#include "comm/Ulfm.hpp"
#include "filecache/FileCache.hpp"

namespace ESR::Cache {
namespace {

void cutOffAt(std::uint64_t size, Extents& extents) {
  const auto cut = std::find_if(extents.begin(), extents.end(),
                                [&](const Extent& extent) { return extent.end() > size; });
  if (cut == extents.end()) return;
  cut->size = size - std::min(size, cut->offset);
  extents.erase(cut + 1, extents.end());
}

}  // namespace

template <class Action>
std::optional<std::uint64_t> FileCache::inTurn(bool exclusively, const Action& action) {
  const std::lock_guard lock(mutex_);
  if (hasEnded_) return std::nullopt;
  // A dead rank may have left half of a write in the pages, and all of it in its log.
  if (Ulfm::isKnownToBeBroken(*comm_)) throw ProcessFailure();
  std::optional<Turn> turn;
  std::optional<Pause> pause;
  if (exclusively) {
    pause.emplace(*parts().nodes);
  } else {
    turn.emplace(*parts().nodes);
  }
  if (parts_->mark().phase != Phase::Ended) return action();
  hasEnded_ = true;
  return std::nullopt;
}

bool FileCache::tryWrite(const Extents& extents, const std::byte* bytes) {
  WriteLog& log = *parts_->log;
  Nodes& nodes = *parts_->nodes;
  log.follow(parts_->mark());
  if (!log.makeRoom(extents)) return false;
  std::vector<Errand> errands = nodes.errandsFor(extents, bytes);
  for (Errand& errand : errands) errand.order.task = Task::Reserve;
  nodes.ask(errands);
  // Writes to the same bytes meet at their home, so its clock puts them in order.
  std::uint64_t time = 0;
  for (const Errand& errand : errands) {
    if (!errand.answer.granted) return false;
    time = std::max(time, errand.answer.value + 1);
  }
  for (Errand& errand : errands) errand.order = {Task::Write, {}, time};
  parts_->breakIfItFails([&] {
    log.append(time, extents, bytes);
    nodes.ask(errands);
  });
  return true;
}

void FileCache::makeRoomAndWrite(const Extents& extents, const std::byte* bytes) {
  WriteLog& log = *parts_->log;
  const auto emptyCache = [&](const std::function<void(WriteBack&)>& writeToFile) {
    WriteBack writeBack(*parts_);
    writeBack.dropPages();
    const std::exception_ptr failure = errorOf([&] { writeToFile(writeBack); });
    writeBack.finish();
    if (failure) std::rethrow_exception(failure);
  };
  emptyCache([&](WriteBack& writeBack) {
    parts_->nodes->askEach({Task::Flush});
    writeBack.commit();
  });
  if (tryWrite(extents, bytes)) return;
  log.shrink();
  if (tryWrite(extents, bytes)) return;
  emptyCache([&](WriteBack& writeBack) { writeBack.writeThrough(extents, bytes); });
  log.shrink();
}

std::optional<std::uint64_t> FileCache::write(const Extents& extents, const std::byte* bytes,
                                              bool exclusively) {
  const std::uint64_t size = bytesIn(extents);
  if (size > 0) file_->requireReachable(furthestEndOf(extents));
  bool isWritten = false;
  const auto attempt = [&] {
    isWritten = size == 0 || tryWrite(extents, bytes);
    return size;
  };
  if (!exclusively && inTurn(false, attempt) && isWritten) return size;
  return inTurn(true, [&] {
    // Another rank may have made room while this one waited for its pause.
    attempt();
    if (!isWritten) makeRoomAndWrite(extents, bytes);
    return size;
  });
}

// Only near the end of the file must all nodes be asked.
std::uint64_t FileCache::sizeIfBelow(std::uint64_t end) {
  const Mark& mark = parts_->mark();
  if (serialOfKnownSize_ != mark.serial) knownSize_ = mark.file.size;
  serialOfKnownSize_ = mark.serial;
  if (knownSize_ >= end) return knownSize_;
  for (const Errand& errand : parts_->nodes->askEach({Task::Measure}))
    knownSize_ = std::max(knownSize_, errand.answer.value);
  return knownSize_;
}

std::optional<std::uint64_t> FileCache::read(Extents extents, std::byte* bytes, bool exclusively) {
  return inTurn(exclusively, [&] {
    cutOffAt(sizeIfBelow(furthestEndOf(extents)), extents);
    std::vector<Errand> errands = parts_->nodes->errandsFor(extents, bytes);
    for (Errand& errand : errands) errand.order.task = Task::Read;
    parts_->nodes->ask(errands);
    return bytesIn(extents);
  });
}

std::optional<std::uint64_t> FileCache::size() {
  return inTurn(false, [&] { return sizeIfBelow(UINT64_MAX); });
}

}  // namespace ESR::Cache
