#include "ParameterFile.hpp"

#include <Teuchos_XMLParameterListCoreHelpers.hpp>
#include <Teuchos_YamlParameterListCoreHelpers.hpp>
#include <regex>

#include "ESR_Errors.hpp"
#include "belos/src/Parameters.hpp"
#include "io/LineReader.hpp"

namespace ESR {
namespace {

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

  Teuchos::ParameterList read() const {
    const Teuchos::ParameterList list = parse();
    try {
      // The library passes over these as Belos does, but in a file they are typing errors.
      Teuchos::ParameterList valid = *validParameters();
      ParameterReader(list, valid).rejectUnknown();
      readParameters(list);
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
    try {
      list.setParameters(xml ? *Teuchos::getParametersFromXmlString(text_.substr(first))
                             : *Teuchos::getParametersFromYamlString(text_));
    } catch (const std::exception& error) {
      const std::string cause = causeIn(error.what());
      std::smatch found;
      const bool placed = std::regex_search(cause, found, std::regex(R"( at line (\d+)[^:]*)"));
      fail(placed ? std::stoi(found[1]) : 0,
           std::string("not a Teuchos ") + (xml ? "XML" : "YAML") +
               " list: " + (placed ? found.prefix().str() + found.suffix().str() : cause));
    }
    return list;
  }

  // Teuchos begins with the place in its own source, and ends with its parser's state.
  static std::string causeIn(std::string text) {
    const std::size_t preamble = text.rfind("Throw test that evaluated to true");
    if (preamble != std::string::npos) text.erase(0, text.find('\n', preamble));
    text = text.substr(0, std::min<std::size_t>(text.find("\nExpected one of"), 400));
    return std::regex_replace(std::regex_replace(text, std::regex(R"([\s^~]+)"), " "),
                              std::regex("^ (error: )?| $"), "");
  }

  // Teuchos keeps no positions, so this looks for each name after that of its list. 0 if none.
  int lineOf(const std::vector<std::string>& names) const {
    std::size_t at = 0;
    for (const std::string& name : names) {
      const auto isWhole = [&] {
        const std::size_t before = text_.find_last_not_of(" \t", at - 1);
        const std::size_t after = text_.find_first_not_of(" \t", at + name.size());
        return at > 0 && before != std::string::npos && after != std::string::npos &&
               std::string_view("\"'\n{,").find(text_[before]) != std::string::npos &&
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

Teuchos::ParameterList readParameterFile(const std::string& path) {
  return ParameterFile(path).read();
}

}  // namespace ESR
