// The values of --method.
#pragma once

#include <string>
#include <vector>

namespace ESR {

struct MethodOption {
  enum class Side { Left, Right };

  std::string word;
  std::string solver;  // ESR's
  int productsPerIteration;
  const char* petscType;
  Side preconditionedFrom = Side::Right;

  bool isGmres() const;
  bool needsSymmetry() const;
};

const std::vector<MethodOption>& methodOptions();
const MethodOption& methodOption(const std::string& word);

}  // namespace ESR
