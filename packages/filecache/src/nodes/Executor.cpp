#include "nodes/Executor.hpp"

#include "ESR_Errors.hpp"
#include "comm/Wire.hpp"
#include "filecache/CacheError.hpp"

namespace ESR::Cache {
namespace {

void raiseTo(std::atomic<std::uint64_t>& value, std::uint64_t least) {
  for (std::uint64_t now = value; now < least && !value.compare_exchange_weak(now, least);) {
  }
}

}  // namespace

Answer Executor::execute(const Order& order, const Pieces& pieces) try {
  if (memory_.state().isBroken && order.task != Task::Resume) {
    throw CacheError(MPI_ERR_IO, "the cache of " + file_.path() +
                                     " has failed. Its logs keep the writes that had returned");
  }
  return dispatch(order, pieces);
} catch (const ProcessFailure&) {
  throw;
} catch (const std::exception& error) {
  throw asCacheError(error);
}

Answer Executor::dispatch(const Order& order, const Pieces& pieces) {
  NodeState& state = memory_.state();
  switch (order.task) {
    case Task::Reserve:
      return reserve(pieces);
    case Task::Write:
      write(pieces, order.value);
      break;
    case Task::Read:
      for (const Piece& piece : pieces) pagesOf(piece).read(piece, state.mark.epoch, file_);
      break;
    case Task::Measure:
      return {true, state.isDirty, state.end};
    case Task::Pause:
      return pause(order.value);
    case Task::Flush:
      flush();
      break;
    case Task::Publish:
      publish(order.mark, order.value != 0);
      break;
    case Task::Resume: {
      std::uint64_t holder = order.value + 1;
      state.pausedBy.compare_exchange_strong(holder, 0);
      break;
    }
    case Task::Break:
      state.isBroken = true;
      break;
    case Task::CreateLog: {
      const auto log = unpack<NewLog>({pieces.at(0).memory, pieces.at(0).extent.size});
      logs_.try_emplace(order.log, log.folder, order.log, log.description);
      break;
    }
    case Task::ResizeLog:
      logs_.at(order.log).resize(order.value);
      break;
    case Task::Append:
      append(order, pieces);
      break;
    case Task::MarkLog:
      logs_.at(order.log).setMark(order.mark);
      break;
  }
  return {};
}

Pages& Executor::pagesOf(const Piece& piece) {
  return memory_.pages(seatOfRank_[homeOf(piece.extent.offset, seatOfRank_.size())]);
}

Answer Executor::reserve(const Pieces& pieces) {
  const bool granted = std::all_of(pieces.begin(), pieces.end(), [&](const Piece& piece) {
    return pagesOf(piece).reserve(piece.extent);
  });
  return {granted, false, memory_.state().clock};
}

void Executor::write(const Pieces& pieces, std::uint64_t time) {
  NodeState& state = memory_.state();
  if (!state.isDirty) state.isDirty = true;
  raiseTo(state.clock, time);
  for (const Piece& piece : pieces) {
    pagesOf(piece).write(piece, state.mark.epoch);
    raiseTo(state.end, piece.extent.end());
  }
}

// A rank sets its flag and then looks for a pause, so one of the two sees the other.
Answer Executor::pause(std::uint64_t rank) {
  std::uint64_t holder = 0;
  if (!memory_.state().pausedBy.compare_exchange_strong(holder, rank + 1) && holder != rank + 1)
    return {false};
  for (int seat = 0; seat < memory_.seats(); ++seat) {
    if (memory_.isInside(seat)) return {false};
  }
  return {memory_.state().copiers == 0};
}

void Executor::flush() {
  bool wrote = false;
  for (int seat = 0; seat < memory_.seats(); ++seat)
    wrote = memory_.pages(seat).flush(memory_.state().mark.epoch, file_) || wrote;
  if (wrote) file_.sync();
}

void Executor::publish(const Mark& mark, bool dropsPages) {
  NodeState& state = memory_.state();
  if (mark.epoch != state.mark.epoch) {
    state.isDirty = false;
    state.end = 0;
  }
  state.mark = mark;
  for (int seat = 0; dropsPages && seat < memory_.seats(); ++seat) memory_.pages(seat).drop();
}

void Executor::append(const Order& order, const Pieces& pieces) {
  std::vector<ByteSpan> parts;
  parts.reserve(pieces.size());
  for (const Piece& piece : pieces) parts.push_back({piece.memory, piece.extent.size});
  logs_.at(order.log).append(pieces.at(0).extent.offset, parts, order.value);
}

void Executor::removeLogs() {
  for (auto& [name, log] : logs_) log.remove();
  logs_.clear();
}

}  // namespace ESR::Cache
