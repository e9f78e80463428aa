// What a solve keeps in its pools. Part of format 1: see doc/pool-format.md.
#pragma once

#include "linalg/Instance.hpp"
#include "solver/Policy.hpp"
#include "solver/Signature.hpp"
#include "storage/VersionSearch.hpp"

namespace ESR::ESR_INSTANCE {

// A record's shard is the rank that owned the rows.
namespace Records {

inline ShardKey keyOf(std::string entry, int version, int shard) {
  return {std::move(entry), static_cast<unsigned long long>(version), shard};
}

// The global rows of a shard, as 64-bit integers.
inline ShardKey rows(int shard) {
  return {"rows", 0, shard};
}
Record ofRows(const Map& map, int shard);

// One vector's rows of a shard, column after column.
inline ShardKey vector(const Method& method, SavedVector vector, const Scalars& scalars,
                       int shard) {
  return keyOf(method.vectors[vector.index].name, versionOf(method, vector, scalars), shard);
}

// A ring has these in their place: the vectors of a slot, which slot a generation is in, and the
// mark of one that has been flushed.
inline ShardKey inSlot(const Method& method, int index, int slot, int shard) {
  return keyOf(std::string("slot ") + method.vectors[index].name, slot, shard);
}
struct Locator {
  std::uint64_t slot;
  std::uint64_t rows;
  std::uint64_t width;
};
inline ShardKey locator(int iteration, int shard) {
  return keyOf("slot of", iteration, shard);
}
inline ShardKey flushed(int iteration, int shard) {
  return keyOf("flushed", iteration, shard);
}

}  // namespace Records

// A generation's marker.
struct Description {
  std::int64_t shards = 0;
  std::int64_t rows = 0;
  Scalars scalars;
  PerColumn initialResidual;
  Signature signature;            // of the system
  PerColumn magnification = {};   // of the vectors and scalars; empty for none
  std::string scalar = "double";  // of the vectors
};

template <class Archive>
void transfer(Archive& archive, Description& description) {
  Scalars& scalars = description.scalars;
  Signature& signature = description.signature;
  if (scalars.own.empty()) scalars.own.resize(1);
  archive(description.shards, description.rows, scalars.iteration, scalars.measure, scalars.own[0],
          scalars.residualNorm, scalars.scale, description.initialResidual, signature.sums,
          signature.magnitudes);
  // A stored description may end before any of these.
  for (PerColumn* field :
       {&description.magnification, &scalars.measureToRegain, &signature.logarithms})
    if (!archive.hasEnded()) archive(*field);
  if (!archive.hasEnded()) archive(scalars.startedAt, scalars.largestResidualNorm, scalars.own);
  if (!archive.hasEnded()) archive(scalars.restarts, scalars.explicitScale);
  if (!archive.hasEnded()) archive(description.scalar);
}

Description descriptionOf(const FoundVersion& generation);

// Throws InvalidInput unless what `directory` holds is of this instance's scalar.
void requireOwnScalar(const std::string& stored, const std::string& directory);

// The generations of some methods, and all those of another scalar. Only those that were saved in
// full are whole.
class GenerationFormat final : public VersionFormat {
 public:
  using Filter = std::function<bool(const Description&)>;

  explicit GenerationFormat(std::vector<const Method*> methods, Filter isOfInterest = {})
      : methods_(std::move(methods)), isOfInterest_(std::move(isOfInterest)) {}

  // Null if the entry is no marker.
  const Method* methodOf(const std::string& entry) const;

  bool isMarker(const std::string& entry) const override;
  int shardsOf(const Marker& marker) const override;
  std::vector<ShardKey> recordsOf(const Marker& marker, int shard, const Has& has) const override;
  // Whether it is in a ring.
  bool isUnflushed(const Marker& marker, int shard, const Has& has) const override;

 private:
  std::vector<const Method*> methods_;
  Filter isOfInterest_;
};

}  // namespace ESR::ESR_INSTANCE
