// What a commit of the application's data consists of. Every rank has the same description; the
// rows are in a Store.
#pragma once

#include <string>

#include "ESR_TpetraTypes.hpp"
#include "solver/Layout.hpp"

namespace ESR {

struct KeptMap {
  Layout layout;
  GlobalOrdinal indexBase = 0;
  bool replicated = false;  // every rank has all rows

  auto fields() { return std::tie(layout, indexBase, replicated); }
};

struct KeptObject {
  std::string name;
  int kind = 0;
  std::vector<int> maps = {};  // none if null; a vector's; or a matrix's row, domain and range map
  // For each column of a vector, the column of the solve's X that is the same memory, or -1.
  std::vector<int> columnOfX = {};
  Bytes value = {};

  auto fields() { return std::tie(name, kind, maps, columnOfX, value); }
};

struct Version {
  std::vector<KeptMap> maps;
  std::vector<KeptObject> objects;
  int mapOfX = -1;  // if a solve made the commit
  int rowBlockSize = 1;
  int toleratedFailures = 0;

  auto fields() { return std::tie(maps, objects, mapOfX, rowBlockSize, toleratedFailures); }
};

inline std::string entryOfMap(std::size_t index) {
  return "map " + std::to_string(index);
}

inline std::string entryOfObject(std::size_t index) {
  return "object " + std::to_string(index);
}

}  // namespace ESR
