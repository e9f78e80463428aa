#include "solver/ParameterReader.hpp"

#include <cctype>
#include <cmath>
#include <numeric>
#include <sstream>

namespace ESR {
namespace {

bool sameLetter(char a, char b) {
  return std::tolower(static_cast<unsigned char>(a)) == std::tolower(static_cast<unsigned char>(b));
}

std::size_t editDistance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (sameLetter(letter, b[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

std::string joined(const std::vector<std::string>& path) {
  std::string text;
  for (const std::string& name : path) text.append(text.empty() ? "" : " / ").append(name);
  return text;
}

std::vector<std::string> namesIn(const Teuchos::ParameterList& list) {
  std::vector<std::string> names;
  for (auto entry = list.begin(); entry != list.end(); ++entry) names.push_back(list.name(entry));
  return names;
}

bool isOwnSublist(const Teuchos::ParameterList& described, const std::string& name) {
  return described.isSublist(name) && name != "Parameters";
}

std::string adviceOn(const std::string& name, const Teuchos::ParameterList& level,
                     const Teuchos::ParameterList& top) {
  const std::vector<std::string> names = namesIn(level);
  const std::string nearest = *std::min_element(
      names.begin(), names.end(),
      [&](const auto& a, const auto& b) { return editDistance(name, a) < editDistance(name, b); });
  if (!isNearMiss(name, nearest)) {
    if (top.isParameter(name)) return "is unknown here. It belongs at the top level";
    if (const auto home = homeOf(name, top))
      return "is unknown here. It belongs in the sublist \"" + *home + "\"";
  }
  if (2 * editDistance(name, nearest) > std::max(name.size(), nearest.size()))
    return "is unknown. `esr parameters` lists the names";
  return "is unknown. Did you mean \"" + nearest + "\"?";
}

void rejectUnknownIn(const Teuchos::ParameterList& given, const Teuchos::ParameterList& level,
                     const Teuchos::ParameterList& top, const std::vector<std::string>& lists,
                     const std::function<bool(const std::string&)>& mayBeForeign) {
  for (const std::string& name : namesIn(given)) {
    std::vector<std::string> path = lists;
    path.push_back(name);
    if (!level.isParameter(name) && !(mayBeForeign && mayBeForeign(name)))
      throw InvalidParameter(path, adviceOn(name, level, top));
    if (given.isSublist(name) && isOwnSublist(level, name))
      rejectUnknownIn(given.sublist(name), level.sublist(name), top, path, {});
  }
}

}  // namespace

InvalidParameter::InvalidParameter(std::vector<std::string> path, const std::string& why)
    : InvalidInput("ESR: the parameter \"" + joined(path) + "\" " + why), path(std::move(path)) {}

bool equalIgnoringCase(const std::string& a, const std::string& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), sameLetter);
}

bool isNearMiss(const std::string& name, const std::string& meant) {
  return editDistance(name, meant) <= (meant.size() < 8 ? 1U : 2U);
}

void rejectUnknown(const Teuchos::ParameterList& given, const Teuchos::ParameterList& described,
                   const std::function<bool(const std::string& name)>& mayBeForeign) {
  rejectUnknownIn(given, described, described, {}, mayBeForeign);
}

std::optional<std::string> homeOf(const std::string& name,
                                  const Teuchos::ParameterList& described) {
  for (const std::string& list : namesIn(described)) {
    if (!isOwnSublist(described, list)) continue;
    for (const std::string& known : namesIn(described.sublist(list))) {
      if (isNearMiss(name, known)) return list;
    }
    if (const auto deeper = homeOf(name, described.sublist(list))) return list + " / " + *deeper;
  }
  return std::nullopt;
}

void ParameterReader::read(const std::string& name, int& value, int least, const std::string& doc) {
  readExactly(name, value, "an int", doc);
  if (value < least) reject(name, "must be at least " + std::to_string(least));
}

void ParameterReader::read(const std::string& name, double& value, double least,
                           const std::string& doc) {
  if (given_.isType<int>(name)) {
    described_.set(name, value = given_.get<int>(name), doc);
  } else if (given_.isType<float>(name)) {
    described_.set(name, value = given_.get<float>(name), doc);
  } else {
    readExactly(name, value, "a double", doc);
  }
  if (!std::isfinite(value) || value < least) {
    std::ostringstream bound;
    bound << least;
    reject(name, "must be a finite number of at least " + bound.str());
  }
}

void ParameterReader::read(const std::string& name, bool& value, const std::string& doc) {
  readExactly(name, value, "true or false", doc);
}

void ParameterReader::read(const std::string& name, std::string& value, const std::string& doc) {
  readExactly(name, value, "a string", doc);
}

void ParameterReader::read(const std::string& name, Teuchos::ParameterList& value,
                           const std::string& doc) {
  value.setParameters(givenSublist(name));
  described_.sublist(name, false, doc).setParameters(value).disableRecursiveValidation();
}

std::size_t ParameterReader::chooseIndex(const std::string& name,
                                         const std::vector<std::string>& names, std::size_t now,
                                         const std::string& doc) {
  std::string all;
  for (const std::string& choice : names) all += (all.empty() ? "\"" : ", \"") + choice + "\"";
  std::string chosen = names.at(now);
  read(name, chosen, doc + " One of " + all + ".");
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (equalIgnoringCase(chosen, names[i])) return i;
  }
  reject(name, "cannot be \"" + chosen + "\". Choose one of " + all);
}

ParameterReader ParameterReader::sublist(const std::string& name, const std::string& doc) {
  return {givenSublist(name), described_.sublist(name, false, doc), pathTo(name)};
}

const Teuchos::ParameterList& ParameterReader::givenSublist(const std::string& name) const {
  static const Teuchos::ParameterList none;
  if (!given_.isParameter(name)) return none;
  if (!given_.isSublist(name)) reject(name, "must be a sublist");
  return given_.sublist(name);
}

void ParameterReader::rejectType(const std::string& name, const char* kind) const {
  const Teuchos::ParameterEntry& entry = given_.getEntry(name);
  std::ostringstream text;
  text << "must be " << kind << ", but is ";
  if (entry.isList()) {
    text << "a sublist";
  } else {
    text << "the " << entry.getAny(false).typeName() << " \"" << std::boolalpha
         << entry.getAny(false) << '"';
  }
  reject(name, text.str());
}

void ParameterReader::reject(const std::string& name, const std::string& why) const {
  throw InvalidParameter(pathTo(name), why);
}

std::vector<std::string> ParameterReader::pathTo(const std::string& name) const {
  std::vector<std::string> path = path_;
  path.push_back(name);
  return path;
}

}  // namespace ESR
