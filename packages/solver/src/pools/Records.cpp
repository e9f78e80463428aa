#include "solver/Records.hpp"

#include "comm/Wire.hpp"
#include "linalg/Matrices.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

bool isPlausible(const Description& description) {
  const Scalars& scalars = description.scalars;
  const auto fits = [&](const PerColumn& values) { return values.size() == scalars.scale.size(); };
  const auto fitsIfThere = [&](const PerColumn& values) { return values.empty() || fits(values); };
  return description.shards > 0 && description.shards <= VersionFormat::mostShards &&
         scalars.iteration >= 0 && scalars.width() > 0 && fits(scalars.measure) &&
         std::all_of(scalars.own.begin(), scalars.own.end(), fits) && fits(scalars.residualNorm) &&
         fits(description.initialResidual) && fitsIfThere(description.magnification) &&
         fitsIfThere(scalars.measureToRegain) && fitsIfThere(scalars.largestResidualNorm) &&
         fitsIfThere(scalars.explicitScale);
}

bool fitsMethod(const Scalars& scalars, const Method& method) {
  return static_cast<int>(scalars.own.size()) == method.scalars &&
         method.hasCycles != scalars.explicitScale.empty();
}

}  // namespace

Record Records::ofRows(const Map& map, int shard) {
  Bytes bytes(localRows(map) * sizeof(std::int64_t));
  std::byte* next = bytes.data();
  for (const std::int64_t row : globalRowsOf(map)) next = storeUnaligned(next, row);
  return Record::of(rows(shard), std::move(bytes));
}

Description descriptionOf(const FoundVersion& generation) {
  return unpack<Description>(spanOf(generation.marker.bytes));
}

void requireOwnScalar(const std::string& stored, const std::string& directory) {
  if (stored == scalarName) return;
  throw InvalidInput("ESR: " + directory + " holds numbers of the type " + stored +
                     ", and this run has " + scalarName +
                     ". Choose another directory, or set Resume = false");
}

const Method* GenerationFormat::methodOf(const std::string& entry) const {
  const auto found = std::find_if(methods_.begin(), methods_.end(),
                                  [&](const Method* method) { return method->marker == entry; });
  return found != methods_.end() ? *found : nullptr;
}

bool GenerationFormat::isMarker(const std::string& entry) const {
  return methodOf(entry) != nullptr || entry.rfind("generation", 0) == 0;
}

int GenerationFormat::shardsOf(const Marker& marker) const {
  const auto description = unpack<Description>(spanOf(marker.bytes));
  const Method* method = methodOf(marker.key.entry);
  const bool isOfInterest = description.scalar != scalarName ||
                            (method != nullptr && fitsMethod(description.scalars, *method) &&
                             (!isOfInterest_ || isOfInterest_(description)));
  const bool counts = isPlausible(description) && isOfInterest &&
                      marker.key.version == static_cast<unsigned>(description.scalars.iteration);
  return counts ? static_cast<int>(description.shards) : 0;
}

std::vector<ShardKey> GenerationFormat::recordsOf(const Marker& marker, int shard,
                                                  const Has& has) const {
  const Method* method = methodOf(marker.key.entry);
  const Scalars scalars = unpack<Description>(spanOf(marker.bytes)).scalars;
  std::vector<ShardKey> keys{Records::rows(shard)};
  if (method == nullptr || has(Records::locator(scalars.iteration, shard))) return keys;
  for (const SavedVector vector : method->saved(ProtectedState::Full, scalars))
    keys.push_back(Records::vector(*method, vector, scalars, shard));
  return keys;
}

bool GenerationFormat::isUnflushed(const Marker& marker, int shard, const Has& has) const {
  const auto iteration = static_cast<int>(marker.key.version);
  return has(Records::locator(iteration, shard)) && !has(Records::flushed(iteration, shard));
}

}  // namespace ESR::ESR_INSTANCE
