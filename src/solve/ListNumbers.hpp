// Teuchos reads as much of a value as looks like its type, so that "1.0d-8" is 1. These read all
// of it, and spell it so that Teuchos does too.
#pragma once

#include <Teuchos_ParameterList.hpp>
#include <Teuchos_XMLObject.hpp>
#include <algorithm>
#include <stdexcept>
#include <string>

namespace ESR {

struct BadValue : std::runtime_error {
  BadValue(const std::string& text, std::size_t at, const std::string& why)
      : std::runtime_error(why),
        line(1 + static_cast<int>(std::count(text.data(), text.data() + at, '\n'))) {}
  int line;
};

// All throw BadValue. `root` was parsed from `text`.
void respellXmlValues(const Teuchos::XMLObject& root, const std::string& text);

// Those with a tag such as !!int. No line is added or removed.
std::string respellTaggedYamlValues(std::string text);

// Without a tag, a number that Teuchos cannot read is a string, which a preconditioner may ignore.
void readYamlStringsAsNumbers(Teuchos::ParameterList& list, const std::string& text);

}  // namespace ESR
