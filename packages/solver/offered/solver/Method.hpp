// An iterative method, as far as saving, recovery, resume and audit must know it.
#pragma once

#include <map>
#include <memory>

#include "linalg/Instance.hpp"
#include "solver/Settings.hpp"

namespace ESR::ESR_INSTANCE {

class Iteration;
struct Operands;
struct Scalars;

// A vector of a generation.
struct SavedVector {
  int index = 0;
  bool ofIterationBefore = false;  // only the product's input can be saved so
};

struct Method {
  enum class Saved {
    Always,
    Once,  // it changes only with Scalars::startedAt
    Never  // the survivors keep their rows, and Iteration::reconstruct() forms the others
  };
  struct Vector {
    const char* name;  // in pools too
    Saved saved = Saved::Always;
  };
  // Every method's first two vectors.
  static constexpr int solution = 0;
  static constexpr int residual = 1;
  static constexpr int latest = 2;  // of a method that has Cycles

  std::string name;    // as in "ESR NAME"
  std::string marker;  // the name of the record that describes a generation in pools
  bool needsSymmetry;
  std::vector<Vector> vectors;
  // The vector that each step begins by multiplying, or -1. Its copies ride on that product.
  int productInput;
  int scalars;  // in Scalars::own; at least 1
  // What the values of Protected State other than Full save, if the method can do with less.
  std::map<ProtectedState, std::vector<SavedVector>> partialStates;
  std::unique_ptr<Iteration> (*makeIteration)(const Operands& operands);
  // For the lost rows of x, if not this one. It is given no right-hand side.
  const Method* localMethod = nullptr;
  bool hasCycles = false;

  std::vector<SavedVector> saved(ProtectedState contents) const;
  // The same for one generation. As a cycle begins, the latest x is x, and is left out.
  std::vector<SavedVector> saved(ProtectedState contents, const Scalars& generation) const;
  // Those that are saved in full, as in "u, v and w".
  std::string listVectors(const std::string& conjunction) const;
};

}  // namespace ESR::ESR_INSTANCE
