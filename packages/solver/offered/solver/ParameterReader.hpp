// Reads one level of a parameter list into typed values, and describes it while doing so. Each
// parameter's name, default and documentation then stand in one place.
#pragma once

#include <Teuchos_ParameterList.hpp>
#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ESR_Errors.hpp"

namespace ESR {

bool equalIgnoringCase(const std::string& a, const std::string& b);

struct InvalidParameter : InvalidInput {
  InvalidParameter(std::vector<std::string> path, const std::string& why);
  std::vector<std::string> path;  // its sublists' names, and then its own
};

// Whether a name is a slip or two of the finger away from another, or differs only in case.
bool isNearMiss(const std::string& name, const std::string& meant);

// Throws InvalidParameter for a name that `described` lacks, at any level, and says what was meant.
// Those that `mayBeForeign` at the top level pass.
void rejectUnknown(const Teuchos::ParameterList& given, const Teuchos::ParameterList& described,
                   const std::function<bool(const std::string& name)>& mayBeForeign = {});

// The sublists in which `described` has that name or a near miss, as in "Resilience / NVRAM".
std::optional<std::string> homeOf(const std::string& name, const Teuchos::ParameterList& described);

class ParameterReader {
 public:
  template <class Value>
  using Choices = std::vector<std::pair<std::string, Value>>;

  // `described` receives each parameter that is read, with the value that it ends up with.
  ParameterReader(const Teuchos::ParameterList& given, Teuchos::ParameterList& described,
                  std::vector<std::string> path = {})
      : given_(given), described_(described), path_(std::move(path)) {}

  // `value` holds the default. All throw InvalidInput for a value of the wrong type or range.
  void read(const std::string& name, int& value, int least, const std::string& doc);
  void read(const std::string& name, double& value, double least, const std::string& doc);
  void read(const std::string& name, bool& value, const std::string& doc);
  void read(const std::string& name, std::string& value, const std::string& doc);
  // A sublist whose contents are someone else's business.
  void read(const std::string& name, Teuchos::ParameterList& value, const std::string& doc);

  template <class Value>
  void choose(const std::string& name, Value& value, const Choices<Value>& choices,
              const std::string& doc) {
    std::vector<std::string> names;
    for (const auto& choice : choices) names.push_back(choice.first);
    const auto now = std::find_if(choices.begin(), choices.end(),
                                  [&](const auto& choice) { return choice.second == value; });
    value = choices[chooseIndex(name, names, now - choices.begin(), doc)].second;
  }

  // An enumeration that Belos also accepts as an int.
  template <class Enum>
  void readFlags(const std::string& name, int& value, const std::string& doc) {
    if (given_.isType<Enum>(name)) {
      described_.set(name, value = static_cast<int>(given_.get<Enum>(name)), doc);
    } else {
      read(name, value, 0, doc);
    }
  }

  template <class Value>
  void readExactly(const std::string& name, Value& value, const char* kind,
                   const std::string& doc) {
    if (given_.isParameter(name)) {
      if (!given_.isType<Value>(name)) rejectType(name, kind);
      value = given_.get<Value>(name);
    }
    described_.set(name, value, doc);
  }

  ParameterReader sublist(const std::string& name, const std::string& doc);

  [[noreturn]] void reject(const std::string& name, const std::string& why) const;

 private:
  [[noreturn]] void rejectType(const std::string& name, const char* kind) const;
  std::size_t chooseIndex(const std::string& name, const std::vector<std::string>& names,
                          std::size_t now, const std::string& doc);
  const Teuchos::ParameterList& givenSublist(const std::string& name) const;
  std::vector<std::string> pathTo(const std::string& name) const;

  const Teuchos::ParameterList& given_;
  Teuchos::ParameterList& described_;
  std::vector<std::string> path_;
};

}  // namespace ESR
