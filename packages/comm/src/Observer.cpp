#include "ESR_Observer.hpp"

#include <array>

namespace ESR {

const char* nameOf(Step step) {
  static constexpr std::array names{
      "standby", "set-up",  "protect", "revoke", "agree", "shrink",        "regroup", "select",
      "assign",  "rebuild", "fetch",   "reform", "check", "protect-again", "commit",  "finish"};
  static_assert(names.size() == static_cast<std::size_t>(Step::Finish) + 1);
  return names.at(static_cast<std::size_t>(step));
}

const char* nameOf(RecoveryMethod method) {
  static constexpr std::array names{"exact", "restart", "interpolated"};
  return names.at(static_cast<std::size_t>(method));
}

void ObserverList::started(const Progress& progress) {
  for (const auto& observer : observers_) observer->started(progress);
}

void ObserverList::resumed(const Progress& progress) {
  for (const auto& observer : observers_) observer->resumed(progress);
}

void ObserverList::iterated(const Progress& progress) {
  for (const auto& observer : observers_) observer->iterated(progress);
}

void ObserverList::entered(Step step) {
  for (const auto& observer : observers_) observer->entered(step);
}

void ObserverList::failed(const Progress& progress, const std::vector<int>& launchRanks) {
  for (const auto& observer : observers_) observer->failed(progress, launchRanks);
}

void ObserverList::recovered(const Progress& progress, const Recovery& recovery) {
  for (const auto& observer : observers_) observer->recovered(progress, recovery);
}

void ObserverList::corrupted(const Progress& progress) {
  for (const auto& observer : observers_) observer->corrupted(progress);
}

void ObserverList::finished(const Progress& progress) {
  for (const auto& observer : observers_) observer->finished(progress);
}

}  // namespace ESR
