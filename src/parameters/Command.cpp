#include "Command.hpp"

#include <BelosESRPCGSolMgr.hpp>
#include <sstream>
#include <utility>

#include "ExitStatus.hpp"

namespace ESR {
namespace {

constexpr const char* introduction = R"(# Parameters

`esr parameters` writes this page from `getValidParameters()`.

`setParameters()` changes what it names, and nothing if it throws. An unknown name in one of ESR's
sublists is an error that says what may have been meant. At the top level it passes, as in Belos,
unless it is one of ESR's own names, misspelt or at the wrong level. A setting that differs from its
default and has no effect gives one warning.

A Context's `Resilience` list gives the defaults of the solvers that use it.
[Choosing a policy](policies.md), [Pools](persistence.md) and [Method](method.md) explain the choices.
)";

std::string defaultOf(const Teuchos::ParameterEntry& entry) {
  std::ostringstream text;
  text << std::boolalpha;
  if (entry.isType<std::string>()) text << '"' << entry.getAny(false) << '"';
  if (entry.isType<bool>()) text << Teuchos::getValue<bool>(entry);
  if (entry.isType<int>()) text << Teuchos::getValue<int>(entry);
  if (entry.isType<double>()) text << Teuchos::getValue<double>(entry);
  return text.str();
}

void writeHeading(std::ostream& out, const std::string& title) {
  out << "\n## " << title << "\n\n| Name | Default | Meaning |\n|---|---|---|\n";
}

void writeEntry(std::ostream& out, const std::string& name, const Teuchos::ParameterEntry& entry) {
  out << "| `" << name << "` | " << defaultOf(entry) << " | " << entry.docString() << " |\n";
}

void writeDifferences(std::ostream& out, const Teuchos::ParameterList& common) {
  for (const std::string& solver : solverNames()) {
    const auto list = makeSolver(solver)->getValidParameters();
    bool first = true;
    for (auto item = list->begin(); item != list->end(); ++item) {
      const Teuchos::ParameterEntry& own = list->entry(item);
      const Teuchos::ParameterEntry* usual = common.getEntryPtr(list->name(item));
      if (usual != nullptr && defaultOf(*usual) == defaultOf(own) &&
          usual->docString() == own.docString())
        continue;
      if (std::exchange(first, false)) writeHeading(out, "Top level, where " + solver + " differs");
      writeEntry(out, list->name(item), own);
    }
  }
}

void writeTables(std::ostream& out, const Teuchos::ParameterList& list, const std::string& path) {
  writeHeading(out, path.empty() ? "Top level" : path);
  for (auto item = list.begin(); item != list.end(); ++item)
    writeEntry(out, list.name(item), list.entry(item));
  for (auto item = list.begin(); item != list.end(); ++item) {
    const std::string& name = list.name(item);
    if (list.isSublist(name) && list.sublist(name).numParams() > 0)
      writeTables(out, list.sublist(name), (path.empty() ? "" : path + " / ").append(name));
  }
}

}  // namespace

int runParameters(std::ostream& out) {
  out << introduction;
  const Belos::ESRPCGSolMgr<Scalar, MultiVector, Operator> solver;
  writeTables(out, *solver.getValidParameters(), "");
  writeDifferences(out, *solver.getValidParameters());
  return ExitStatus::success;
}

}  // namespace ESR
