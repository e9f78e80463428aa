#pragma once

#include "tpetra/src/Columns.hpp"

namespace ESR {

struct System;

// A few sums over A and b that do not depend on the partition, and the same over absolute values.
struct Signature {
  PerColumn sums;
  PerColumn magnitudes;

  // Collective.
  static Signature of(System& system);
  // Up to the rounding that another order of assembly brings.
  bool matches(const Signature& other) const;
};

template <class Archive>
void transfer(Archive& archive, Signature& signature) {
  archive(signature.sums, signature.magnitudes);
}

}  // namespace ESR
