#include "Command.hpp"

#include <BelosESRPCGSolMgr.hpp>
#include <sstream>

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

void writeTables(std::ostream& out, const Teuchos::ParameterList& list, const std::string& path) {
  out << "\n## " << (path.empty() ? "Top level" : path) << "\n\n"
      << "| Name | Default | Meaning |\n|---|---|---|\n";
  for (auto item = list.begin(); item != list.end(); ++item) {
    out << "| `" << list.name(item) << "` | " << defaultOf(list.entry(item)) << " | "
        << list.entry(item).docString() << " |\n";
  }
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
  return ExitStatus::success;
}

}  // namespace ESR
