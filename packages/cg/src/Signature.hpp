#pragma once

#include "tpetra/src/Columns.hpp"

namespace ESR {

struct System;

// A few sums over A and b that do not depend on the partition, and the same over absolute values.
struct Signature {
  PerColumn sums;
  PerColumn magnitudes;

  // Collective. Of the caller's system, which `system` has with b magnified.
  static Signature of(System& system, const PerColumn& magnification = {});
  // Up to the rounding that another order of assembly brings. A stored one may have only the first
  // sums.
  bool matches(const Signature& stored) const;
};

template <class Archive>
void transfer(Archive& archive, Signature& signature) {
  archive(signature.sums, signature.magnitudes);
}

}  // namespace ESR
