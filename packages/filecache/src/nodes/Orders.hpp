// What a rank can ask of a node, its own or another.
#pragma once

#include "logs/LogFormat.hpp"

namespace ESR::Cache {

// Bytes of the file, and where they are in memory. None crosses from one home to the next.
struct Piece {
  Extent extent;
  std::byte* memory = nullptr;
};

using Pieces = std::vector<Piece>;

// Only Task::Read writes to a piece's memory.
inline Piece pieceOf(ByteSpan bytes, std::uint64_t offset = 0) {
  return {{offset, bytes.size}, const_cast<std::byte*>(bytes.data)};
}

enum class Task {
  Reserve,  // finds pages for the pieces, if it can, and tells the node's clock
  Write,    // puts them there; the value is the write's time
  Read,
  Measure,  // tells the end of the furthest write to this node in this epoch

  Pause,    // keeps the node's ranks out for the rank in the value; granted once all are idle
  Flush,    // writes all dirty bytes to the file, and syncs it
  Publish,  // gives the node the mark; drops its pages unless the value is 0
  Resume,   // ends that rank's pause
  Break,    // has all later orders but Resume fail

  CreateLog,  // the piece is a NewLog
  ResizeLog,  // to the value
  Append,     // the pieces, from the offset of the first; the value is the count
  MarkLog
};

inline bool sendsBytes(Task task) {
  return task == Task::Write || task == Task::CreateLog || task == Task::Append;
}

struct Order {
  Task task = Task::Measure;
  LogName log = {};
  std::uint64_t value = 0;
  Mark mark = {};
};

struct Answer {
  bool granted = true;
  bool dirty = false;  // whether the node has been written to in this epoch
  std::uint64_t value = 0;
};

struct NewLog {
  std::string folder;
  Description description;

  auto fields() { return std::tie(folder, description); }
};

struct Errand {
  int node = 0;
  Order order;
  Pieces pieces = {};
  Answer answer = {};
};

}  // namespace ESR::Cache
