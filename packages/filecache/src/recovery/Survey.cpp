#include "recovery/Survey.hpp"

#include "comm/Collectives.hpp"
#include "filecache/Together.hpp"
#include "logs/LogReader.hpp"

namespace ESR::Cache {
namespace {

void merge(Survey& into, const Survey& from) {
  into.logs.insert(into.logs.end(), from.logs.begin(), from.logs.end());
  if (into.description.ranks == 0) into.description = from.description;
  if (from.mark.serial > into.mark.serial) into.mark = from.mark;
  into.wasOpening = into.wasOpening || from.wasOpening;
}

Survey surveyOf(LogName name, const std::string& folder, std::optional<std::uint64_t> epoch) {
  LogReader log(folder, name);
  LogSurvey found{name, log.isLocked(), log.head().has_value()};
  if (!found.hasHead) {
    found.isDamaged = true;
    // Its job may have closed the file since the folder was listed.
    const bool isGone = poolsOf(folder, name).empty() && !isUnreadable(folder);
    return isGone ? Survey() : Survey{{found}, {}, {}};
  }
  if (epoch) {
    found.isDamaged = !log.forEachWrite(*epoch, [&](const LoggedWrite& write) {
      ++found.writes;
      found.bytes += bytesIn(write.extents);
      found.end = std::max(found.end, furthestEndOf(write.extents));
    });
  }
  const LogReader::Head& head = *log.head();
  return {{found}, head.description, head.mark, head.mark.phase == Phase::Opening};
}

}  // namespace

Survey Survey::of(MPI_Comm comm, const Holdings& holdings, std::optional<std::uint64_t> epoch) {
  Survey own;
  together(comm, [&] {
    for (const auto& [name, folder] : holdings.folderOfLog)
      merge(own, surveyOf(name, folder, epoch));
  });
  return mergeOverRanks(comm, own, merge);
}

std::size_t Survey::locked() const {
  return std::count_if(logs.begin(), logs.end(), [](const LogSurvey& log) { return log.isLocked; });
}

bool Survey::hasDamage() const {
  return std::any_of(logs.begin(), logs.end(), [](const LogSurvey& log) { return log.isDamaged; });
}

std::map<int, LogSurvey> Survey::bestLogs() const {
  std::map<int, LogSurvey> best;
  for (const LogSurvey& log : logs) {
    if (!log.hasHead) continue;
    LogSurvey& rival = best.try_emplace(log.name.writer, log).first->second;
    if (std::pair(!log.isDamaged, log.writes) > std::pair(!rival.isDamaged, rival.writes))
      rival = log;
  }
  return best;
}

std::vector<int> Survey::lostWriters() const {
  const std::map<int, LogSurvey> best = bestLogs();
  std::vector<int> lost;
  for (int writer = 0; writer < description.ranks; ++writer) {
    if (best.count(writer) == 0 || best.at(writer).isDamaged) lost.push_back(writer);
  }
  return lost;
}

}  // namespace ESR::Cache
