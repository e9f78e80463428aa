// What a commit of the application's data consists of. Every rank has the same description; the
// rows are in a Store.
#pragma once

#include <string>

#include "ESR_TpetraTypes.hpp"
#include "solver/Layout.hpp"

namespace ESR {

// The numbers are stored.
enum class Kind : int {
  Vectors,
  Vector,
  Matrix,
  Bytes,
  Map,
  Graph,
  BlockVectors,
  BlockVector,
  Rows
};

struct KeptMap {
  Layout layout;
  GlobalOrdinal indexBase = 0;
  bool replicated = false;  // every rank has all rows

  auto fields() { return std::tie(layout, indexBase, replicated); }
};

struct KeptObject {
  std::string name;
  Kind kind = Kind::Vectors;
  // None if it is null. A matrix or a graph has its row, domain and range map.
  std::vector<int> maps = {};
  // For each column of a vector, the column of the solve's X that is the same memory, or -1.
  std::vector<int> columnOfX = {};
  Bytes value = {};

  bool hasRows() const { return !maps.empty() && kind != Kind::Map; }
  auto fields() { return std::tie(name, kind, maps, columnOfX, value); }
};

struct Version {
  std::vector<KeptMap> maps;
  std::vector<KeptObject> objects;
  int mapOfX = -1;  // of the solve that made the commit, or of one since the commit before
  int rowBlockSize = 1;
  int toleratedFailures = 0;
  // For each map that is another with ghosts added, that other; else -1.
  std::vector<int> ownedPartOf;
  bool applicationCommits = false;  // it has called commit() itself
  // It and all before it were made by solves that would not return after a failure.
  bool provisional = false;
  std::string scalar = "double";  // of the Context
};

template <class Archive>
void transfer(Archive& archive, Version& version) {
  archive(version.maps, version.objects, version.mapOfX, version.rowBlockSize,
          version.toleratedFailures);
  // A stored one may end before either of these.
  if (!archive.hasEnded())
    archive(version.ownedPartOf, version.applicationCommits, version.provisional);
  if (!archive.hasEnded()) archive(version.scalar);
  version.ownedPartOf.resize(version.maps.size(), -1);
}

// For each row of the owned part of a map with ghosts, its local index in that map.
using StoredIndex = double;
inline std::string entryOfOwnedRows(std::size_t index) {
  return "owned rows of map " + std::to_string(index);
}

inline std::string entryOfMap(std::size_t index) {
  return "map " + std::to_string(index);
}

inline std::string entryOfObject(std::size_t index) {
  return "object " + std::to_string(index);
}

}  // namespace ESR
