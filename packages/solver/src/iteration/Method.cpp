#include "solver/Method.hpp"

#include "solver/State.hpp"

namespace ESR::ESR_INSTANCE {

std::vector<SavedVector> Method::saved(ProtectedState contents) const {
  if (contents != ProtectedState::Full) return partialStates.at(contents);
  std::vector<SavedVector> all;
  for (int index = 0; index < static_cast<int>(vectors.size()); ++index) {
    if (vectors[index].saved != Saved::Never) all.push_back({index});
  }
  return all;
}

std::vector<SavedVector> Method::saved(ProtectedState contents, const Scalars& generation) const {
  if (hasCycles && !generation.isWithinCycle()) return {{solution}, {residual}};
  return saved(contents);
}

std::string Method::listVectors(const std::string& conjunction) const {
  const std::vector<SavedVector> all = saved(ProtectedState::Full);
  std::string list;
  for (const SavedVector& vector : all) {
    if (!list.empty()) list += &vector == &all.back() ? " " + conjunction + " " : ", ";
    list += vectors[vector.index].name;
  }
  return list;
}

}  // namespace ESR::ESR_INSTANCE
