#include "storage/PoolName.hpp"

#include <array>
#include <cstdio>
#include <regex>

namespace ESR {

std::string PoolName::text() const {
  std::array<char, 64> text{};
  if (snapshot == 0) {
    std::snprintf(text.data(), text.size(), "esr-%d-%d-%d.pool", epoch, owner, copy);
  } else {
    std::snprintf(text.data(), text.size(), "snapshot-%06d-%d-%d.pool", snapshot, epoch, owner);
  }
  return text.data();
}

std::optional<PoolName> PoolName::parse(const std::string& text) {
  static const std::regex form(R"((esr|snapshot)-(\d{1,9})-(\d{1,9})-(\d{1,9})\.pool)");
  std::smatch parts;
  if (!std::regex_match(text, parts, form)) return std::nullopt;
  const std::array numbers{std::stoi(parts[2]), std::stoi(parts[3]), std::stoi(parts[4])};
  const PoolName name = parts[1] == "esr" ? PoolName{0, numbers[0], numbers[1], numbers[2]}
                                          : PoolName{numbers[0], numbers[1], numbers[2], 0};
  return name.text() == text ? std::optional(name) : std::nullopt;
}

}  // namespace ESR
