#include "ParameterFile.hpp"

#include <Teuchos_StringInputSource.hpp>
#include <Teuchos_XMLParameterListReader.hpp>
#include <Teuchos_YamlParameterListCoreHelpers.hpp>
#include <regex>
#include <sstream>

#include "ESR_Errors.hpp"
#include "ListNumbers.hpp"
#include "belos/Parameters.hpp"
#include "comm/Collectives.hpp"
#include "io/LineReader.hpp"

namespace ESR {
namespace {

// Teuchos' YAML parser takes only ASCII, but a comment or a path may have any letter.
constexpr std::string_view escape = "__byte";

std::string escaped(const std::string& text) {
  std::string result;
  for (const unsigned char letter : text) {
    if (letter < 0x80) {
      result += static_cast<char>(letter);
    } else {
      result.append(escape).append(std::to_string(letter));
    }
  }
  return result;
}

void unescape(Teuchos::ParameterList& list) {
  const std::regex byte(std::string(escape) + R"(([12]\d\d))");
  for (auto item = list.begin(); item != list.end(); ++item) {
    const std::string& name = list.name(item);
    if (list.isSublist(name)) unescape(list.sublist(name));
    if (!list.isType<std::string>(name)) continue;
    auto& value = list.get<std::string>(name);
    for (std::smatch found; std::regex_search(value, found, byte);)
      value.replace(found.position(), found.length(), 1, static_cast<char>(std::stoi(found[1])));
  }
}

// Teuchos underlines the fault, and ends with its parser's state.
std::string oneLine(const std::string& text) {
  constexpr std::size_t longest = 400;
  return std::regex_replace(text.substr(0, std::min(text.find("\nExpected one of"), longest)),
                            std::regex(R"([\s^~]+)"), " ");
}

Teuchos::ParameterList parseXml(const std::string& text) {
  const Teuchos::XMLObject root = Teuchos::StringInputSource(text).getObject();
  respellXmlValues(root, text);
  return Teuchos::XMLParameterListReader().toParameterList(root);
}

bool isYamlMarker(const std::string& line) {
  return line.rfind('%', 0) == 0 || line.rfind("---", 0) == 0 || line.rfind("...", 0) == 0;
}

// Teuchos wants one name for the whole list, with all else below it. People often leave it out.
bool lacksName(const std::string& yaml) {
  std::vector<std::string> keys;
  std::size_t margin = std::string::npos;
  std::istringstream lines(yaml);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t indent = line.find_first_not_of(" \t");
    if (indent == std::string::npos || line[indent] == '#' || isYamlMarker(line)) continue;
    margin = std::min(margin, indent);
    if (indent == margin && line[indent] != '}') keys.push_back(line.substr(indent));
  }
  if (keys.size() != 1) return keys.size() > 1;
  const std::size_t value =
      keys[0].find_first_not_of(" \t", keys[0].rfind(':', keys[0].find_first_of("{#")) + 1);
  if (value != std::string::npos && keys[0][value] != '{' && keys[0][value] != '#') return true;
  // A whole list may be called as one of the sublists is.
  if (!std::regex_search(keys[0].substr(0, 32),
                         std::regex(R"(^["']?(Resilience|Preconditioner)["']? *:)")))
    return false;
  const auto list = Teuchos::getParametersFromYamlString(yaml);
  const auto valid = validParameters();
  for (auto item = list->begin(); item != list->end(); ++item) {
    if (!valid->isParameter(list->name(item))) return true;
  }
  return false;
}

// One line longer.
std::string withName(const std::string& yaml) {
  std::string named = "ESR:\n";
  std::istringstream lines(yaml);
  for (std::string line; std::getline(lines, line);)
    named += line.empty() || isYamlMarker(line) ? "\n" : "  " + line + "\n";
  return named;
}

class ParameterFile {
 public:
  explicit ParameterFile(const std::string& path) : path_(path) {
    for (LineReader file(path); file.next();) {
      if (text_.empty() && file.fields().empty()) {
        ++linesSkipped_;
      } else {
        text_.append(file.line()) += '\n';
      }
    }
    if (text_.empty()) throw InvalidInput(path + ": there is no parameter list in it");
  }

  Teuchos::ParameterList read(const std::string& solver) const {
    const Teuchos::ParameterList list = parse();
    try {
      // The library passes over these as Belos does, but in a file they are typing errors.
      rejectUnknown(list, *validParameters(solver));
      readParameters(list, solver);
    } catch (const InvalidParameter& error) {
      fail(lineOf(error.path), error.what());
    }
    return list;
  }

 private:
  Teuchos::ParameterList parse() const {
    const std::size_t first = text_.find_first_not_of(" \t");
    const bool xml = text_[first] == '<';
    Teuchos::ParameterList list;
    int linesAdded = 0;
    try {
      if (xml) return list.setParameters(parseXml(text_.substr(first)));
      const std::string yaml = respellTaggedYamlValues(escaped(text_));
      linesAdded = lacksName(yaml) ? 1 : 0;
      list.setParameters(
          *Teuchos::getParametersFromYamlString(linesAdded > 0 ? withName(yaml) : yaml));
      unescape(list);
      readYamlStringsAsNumbers(list, text_);
    } catch (const BadValue& error) {
      fail(error.line, error.what());
    } catch (const std::exception& error) {
      const std::string cause = oneLine(causeOf(error));
      std::smatch line;
      std::regex_search(cause, line, std::regex(R"(line (\d{1,9}))"));
      // Its own count leaves out the lines that were skipped.
      const std::regex place(
          R"(( at| beginning)? line \d+( column \d+)?( to| of parseYamlStream)?)");
      fail(line.empty() ? 0 : std::stoi(line[1]) - linesAdded,
           std::string("not a Teuchos ") + (xml ? "XML" : "YAML") +
               " list: " + std::regex_replace(cause, place, ""));
    }
    return list;
  }

  // Teuchos keeps no positions, so this looks for each name after that of its list. 0 if none.
  int lineOf(const std::vector<std::string>& names) const {
    std::size_t at = 0;
    for (const std::string& name : names) {
      const auto isWhole = [&] {
        const std::size_t before =
            at > 0 ? text_.find_last_not_of(" \t", at - 1) : std::string::npos;
        const std::size_t after = text_.find_first_not_of(" \t", at + name.size());
        return after != std::string::npos &&
               (before == std::string::npos ||
                std::string_view("\"'\n{,").find(text_[before]) != std::string::npos) &&
               std::string_view("\"':").find(text_[after]) != std::string::npos;
      };
      while ((at = text_.find(name, at)) != std::string::npos && !isWhole()) ++at;
      if (at == std::string::npos) return 0;
    }
    return 1 + static_cast<int>(std::count(text_.data(), text_.data() + at, '\n'));
  }

  [[noreturn]] void fail(int line, const std::string& cause) const {
    throw InvalidInput(path_ + (line > 0 ? ", line " + std::to_string(linesSkipped_ + line) : "") +
                       ": " + cause);
  }

  std::string path_;
  std::string text_;
  int linesSkipped_ = 0;
};

}  // namespace

Teuchos::ParameterList readParameterFile(const std::string& path, const std::string& solver) {
  return ParameterFile(path).read(solver);
}

}  // namespace ESR
