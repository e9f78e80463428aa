// What Ifpack2 and MueLu need before they get a user's list, and after they have refused it.
#pragma once

#include <Teuchos_ParameterList.hpp>
#include <sstream>
#include <string>

#include "comm/Collectives.hpp"

namespace ESR {

// Most of Ifpack2's preconditioners have no list of valid parameters that could be asked.
inline bool namesARealNumber(const std::string& name) {
  const std::string last = name.substr(name.rfind(' ') + 1);
  for (const char* word : {"eigenvalue", "factor", "threshold", "tolerance", "value"}) {
    if (last == word) return true;
  }
  return name == "fact: ilut level-of-fill";
}

// In YAML 20 is an int, which both refuse where they want a double.
inline void widenIntegers(Teuchos::ParameterList& list, const Teuchos::ParameterList& valid = {}) {
  for (auto entry = list.begin(); entry != list.end(); ++entry) {
    const std::string name = list.name(entry);
    if (list.isSublist(name)) widenIntegers(list.sublist(name), valid);
    if (list.isType<int>(name) &&
        (valid.isParameter(name) ? valid.isType<double>(name) : namesARealNumber(name))) {
      list.getEntry(name).setValue(static_cast<double>(list.get<int>(name)));
    }
  }
}

// One line, without the list of all valid parameters.
inline std::string briefCause(const std::exception& error) {
  constexpr std::size_t longest = 500;
  std::string cause = causeOf(error);
  if (const std::size_t list = cause.find("The valid parameters and types are");
      list != std::string::npos) {
    const std::string whole = error.what();
    const std::size_t hint = whole.rfind("Did you mean");
    cause.resize(list);
    if (hint != std::string::npos) cause += whole.substr(hint, whole.find('\n', hint) - hint);
  }
  std::istringstream words(cause);
  std::string line;
  for (std::string word; line.size() < longest && words >> word;)
    line.append(line.empty() ? "" : " ").append(word);
  return line;
}

}  // namespace ESR
