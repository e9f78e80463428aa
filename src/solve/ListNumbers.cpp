#include "ListNumbers.hpp"

#include <charconv>
#include <cmath>
#include <iomanip>
#include <limits>
#include <map>
#include <regex>
#include <sstream>

#include "io/Numbers.hpp"
#include "solver/ParameterReader.hpp"

namespace ESR {
namespace {

// What a value fails to be.
struct Expected : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Respell = std::string (*)(const std::string&);

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t\n");
  if (first == std::string::npos) return "";
  return text.substr(first, text.find_last_not_of(" \t\n") + 1 - first);
}

template <class Real>
std::string asReal(const std::string& text) {
  const std::optional<double> value = parseReal(text);
  const bool underflows = value && static_cast<Real>(*value) == 0 &&
                          text.find_first_of("123456789") < text.find_first_of("eEdD+-", 1);
  if (!value || underflows || std::abs(*value) > std::numeric_limits<Real>::max())
    throw Expected("a number such as 1.5e-8, within the range of its type");
  std::ostringstream plain;
  plain << std::setprecision(std::numeric_limits<double>::max_digits10) << *value;
  return plain.str();
}

template <class Integer>
std::string asInteger(const std::string& text) {
  constexpr double exactBelow = 9e15;
  std::string digits = text;
  // Such as 1e4, +3 or 100.0.
  if (const std::optional<double> real = parseReal(text);
      real && std::abs(*real) < exactBelow && *real == std::trunc(*real)) {
    digits = std::to_string(static_cast<long long>(*real));
  }
  Integer value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  // In much of the world, 1.000 is a thousand.
  const bool grouped =
      std::regex_match(text.substr(0, 16), std::regex(R"([+-]?[1-9]\d{0,2}\.000)"));
  if (error != std::errc() || end != digits.data() + digits.size() || grouped) {
    throw Expected("a whole number from " + std::to_string(std::numeric_limits<Integer>::min()) +
                   " to " + std::to_string(std::numeric_limits<Integer>::max()) +
                   ", without separators");
  }
  return std::to_string(value);
}

std::string asBool(const std::string& text) {
  for (const char* word : {"true", "yes", "on", "1"}) {
    if (equalIgnoringCase(text, word)) return "true";
  }
  for (const char* word : {"false", "no", "off", "0"}) {
    if (equalIgnoringCase(text, word)) return "false";
  }
  throw Expected("true or false");
}

template <class... Integers>
std::map<std::string, Respell> typesWith() {
  return {{"double", asReal<double>},
          {"float", asReal<float>},
          {"bool", asBool},
          {Teuchos::TypeNameTraits<Integers>::name(), asInteger<Integers>}...};
}

// Null for a type that is no number.
Respell respellerOf(const std::string& type) {
  static const auto types = typesWith<short, unsigned short, int, unsigned, long, unsigned long,
                                      long long, unsigned long long>();
  const auto found = types.find(type);
  return found == types.end() ? nullptr : found->second;
}

// Keeps the brackets, the commas and the blanks between the items.
std::string respellItems(const std::string& text, Respell respell) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_of("{}[],\n", at), text.size());
    std::string item = text.substr(at, end - at);
    if (const std::string value = trimmed(item); !value.empty())
      item.replace(item.find(value), value.size(), respell(value));
    result += item + text.substr(end, 1);
    at = end + 1;
  }
  return result;
}

std::string respellXmlValue(const std::string& type, const std::string& value) {
  if (const Respell respell = respellerOf(type)) return respell(trimmed(value));
  for (const std::string array : {"Array(", "TwoDArray("}) {
    if (type.rfind(array, 0) != 0) continue;
    const Respell respell = respellerOf(type.substr(array.size(), type.size() - array.size() - 1));
    const std::size_t items = value.find('{');
    if (respell == nullptr || items == std::string::npos) break;
    // Teuchos would take the first number of a line and drop the next.
    std::string list = value.substr(items);
    std::replace(list.begin(), list.end(), '\n', ' ');
    return value.substr(0, items) + respellItems(list, respell);
  }
  return value;
}

std::string complaint(const std::string& name, const std::string& value, const Expected& expected) {
  constexpr std::size_t longest = 80;
  std::string shown = value.substr(0, longest);
  std::replace(shown.begin(), shown.end(), '\n', ' ');
  return (name.empty() ? "the value" : "the parameter \"" + name + "\"") + " is \"" + shown +
         "\", but must be " + expected.what();
}

// Teuchos keeps no positions, but its elements come in the order of the text.
std::size_t nextElement(const std::string& text, std::size_t at) {
  while ((at = text.find('<', at)) != std::string::npos) {
    if (text.compare(at, 4, "<!--") == 0) {
      at = text.find("-->", at);
    } else if (std::string_view("/?!").find(text[++at]) == std::string_view::npos) {
      return at;
    }
  }
  return text.size();
}

void respellElement(Teuchos::XMLObject element, const std::string& text, std::size_t& at) {
  at = nextElement(text, at);
  if (element.getTag() == "Parameter" && element.hasAttribute("name") &&
      element.hasAttribute("type") && element.hasAttribute("value")) {
    const std::string value = element.getAttribute("value");
    try {
      const std::string plain = respellXmlValue(element.getAttribute("type"), value);
      if (plain != value) element.addAttribute("value", plain);
    } catch (const Expected& expected) {
      throw BadValue(text, at, complaint(element.getAttribute("name"), value, expected));
    }
  }
  for (int child = 0; child < element.numChildren(); ++child)
    respellElement(element.getChild(child), text, at);
}

bool takesText(const std::string& name) {
  const std::string last = name.substr(name.rfind(' ') + 1);
  return last == "Directory" || last == "Name" || last == "Label" || last == "filename";
}

// Just after the bracket that closes the one at `open`.
std::size_t endOfSequence(const std::string& text, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < text.size(); ++at) {
    if (text[at] == '[') ++depth;
    if (text[at] == ']' && --depth == 0) return at + 1;
  }
  return text.size();
}

}  // namespace

void respellXmlValues(const Teuchos::XMLObject& root, const std::string& text) {
  std::size_t at = 0;
  respellElement(root, text, at);
}

std::string respellTaggedYamlValues(std::string text) {
  for (std::size_t at = 0; (at = text.find("!!", at)) != std::string::npos; at += 2) {
    const std::size_t start = text.rfind('\n', at) + 1;
    const std::string before = text.substr(start, at - start);
    const std::size_t tagEnd = text.find_first_of(" \t\n", at);
    const std::string tag = text.substr(at + 2, tagEnd - at - 2);
    const Respell respell = respellerOf(tag == "float" ? "double" : tag);
    if (respell == nullptr || before.find('#') != std::string::npos) continue;
    const std::size_t first = text.find_first_not_of(" \t", tagEnd);
    const bool inFlow = before.find_first_of("[{") != std::string::npos;
    const bool sequence = text[first] == '[';
    const std::size_t end = sequence ? endOfSequence(text, first)
                                     : text.find_first_of(inFlow ? ",]}#\n" : "#\n", first);
    std::string value = trimmed(text.substr(first, end - first));
    const std::size_t length = value.size();
    if (length > 1 && (value.front() == '"' || value.front() == '\'') &&
        value.back() == value.front())
      value = value.substr(1, length - 2);
    try {
      text.replace(first, length, sequence ? respellItems(value, respell) : respell(value));
    } catch (const Expected& expected) {
      throw BadValue(text, at, complaint("", value, expected));
    }
  }
  return text;
}

void readYamlStringsAsNumbers(Teuchos::ParameterList& list, const std::string& text) {
  for (auto item = list.begin(); item != list.end(); ++item) {
    const std::string name = list.name(item);
    if (list.isSublist(name)) readYamlStringsAsNumbers(list.sublist(name), text);
    if (!list.isType<std::string>(name) || takesText(name)) continue;
    const std::string value = list.get<std::string>(name);
    const bool numeric = value.find_first_not_of("0123456789+-.,_ eEdD") == std::string::npos &&
                         value.find_first_of("0123456789") < 3;
    if (!numeric || text.find('"' + value + '"') != std::string::npos ||
        text.find('\'' + value + '\'') != std::string::npos)
      continue;
    try {
      list.getEntry(name).setValue(*parseReal(asReal<double>(value)));
    } catch (const Expected& expected) {
      const std::size_t at = std::min(text.find(value, text.find(name)), text.size());
      throw BadValue(text, at, complaint(name, value, expected));
    }
  }
}

}  // namespace ESR
