#include "MpiSettings.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <sstream>

#include "Machine.hpp"

namespace ESR::Run {
namespace {

using Names = std::vector<std::string>;

bool listHas(const Names& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// Such as "a,b", or "^a,b" for all but those.
class Selection {
 public:
  explicit Selection(const std::string& text) : allBut_(text.empty() || text.front() == '^') {
    std::istringstream items(text.substr(std::min(text.find_first_not_of('^'), text.size())));
    for (std::string name; std::getline(items, name, ',');) names_.push_back(name);
  }

  bool allows(const std::string& name) const { return listHas(names_, name) != allBut_; }
  // Whether the user has asked by name for the opposite.
  bool contradicts(const std::string& name, bool wanted) const {
    return listHas(names_, name) && allows(name) != wanted;
  }

  void set(const std::string& name, bool wanted) {
    if (allows(name) == wanted) return;
    if (listHas(names_, name)) {
      names_.erase(std::remove(names_.begin(), names_.end(), name), names_.end());
    } else {
      names_.push_back(name);
    }
  }

  std::string text() const {
    std::string text;
    for (const std::string& name : names_) text += (text.empty() ? allBut_ ? "^" : "" : ",") + name;
    return text;
  }

 private:
  bool allBut_;
  Names names_;
};

class Merger {
 public:
  explicit Merger(Options& options) : words_(options.mpirunOptions) {}

  // As in Open MPI, the command line comes before the environment.
  std::optional<std::string> given(const std::string& name) const {
    if (const std::vector<std::string*> values = onCommandLine(name); !values.empty())
      return *values.back();
    const char* inherited = std::getenv(("OMPI_MCA_" + name).c_str());
    return inherited != nullptr ? std::optional<std::string>(inherited) : std::nullopt;
  }

  void prefer(const std::string& name, const std::string& value) {
    if (!given(name)) force(name, value, false, "");
  }

  void select(const std::string& framework, const Names& needed, const Names& harmful,
              const std::string& why) {
    Selection selection(given(framework).value_or(""));
    bool contradicted = false;
    for (const bool wanted : {true, false}) {
      for (const std::string& name : wanted ? needed : harmful) {
        contradicted = contradicted || selection.contradicts(name, wanted);
        selection.set(name, wanted);
      }
    }
    force(framework, selection.text(), contradicted, why);
  }

  // Without this the job only risks a hang, so the command line may have its way.
  void need(const std::string& name, const std::string& value, bool givenWillDo,
            const std::string& why) {
    if (givenWillDo) return;
    if (onCommandLine(name).empty()) return force(name, value, given(name).has_value(), why);
    settings.notes.push_back("keeping " + name + "=" + *given(name) + ", although " + why);
  }

  void force(const std::string& name, const std::string& value, bool say, const std::string& why) {
    if (say) {
      settings.notes.push_back("using " + name + "=" + value + " in place of " + *given(name) +
                               ": " + why);
    }
    for (std::string* word : onCommandLine(name)) *word = value;
    settings.variables["OMPI_MCA_" + name] = value;
  }

  MpiSettings settings;

 private:
  std::vector<std::string*> onCommandLine(const std::string& name) const {
    std::vector<std::string*> values;
    for (std::size_t i = 0; i + 2 < words_.size(); ++i) {
      if (words_[i + 1] == name &&
          listHas({"--mca", "-mca", "--gmca", "-gmca", "--omca", "--gomca"}, words_[i]))
        values.push_back(&words_[i + 2]);
    }
    return values;
  }

  Names& words_;
};

// Turns "-x OMPI_MCA_NAME=VALUE" into the option that means the same.
void spellExportsAsMca(Names& words) {
  const std::string prefix = "OMPI_MCA_";
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    const std::string entry = words[i + 1];
    const std::size_t equals = entry.find('=');
    if (words[i] != "-x" || entry.rfind(prefix, 0) != 0 || equals == std::string::npos) continue;
    const std::string name = entry.substr(prefix.size(), equals - prefix.size());
    if (!listHas({"pml", "coll", "btl", "async_mpi_finalize", "coll_ftagree_era_topology",
                  "mpi_add_procs_cutoff", "mpi_ft_reliable_bcast", "mpi_event_tick_rate"},
                 name))
      continue;
    words[i] = "--mca";
    words[i + 1] = name;
    words.insert(words.begin() + static_cast<std::ptrdiff_t>(i) + 2, entry.substr(equals + 1));
  }
}

void addWhatUlfmNeeds(Merger& merger, int ranks) {
  merger.force("pml", "ob1", !Selection(merger.given("pml").value_or("")).allows("ob1"),
               "only that one works with ULFM");
  merger.select("coll", {"ftagree", "basic", "libnbc", "self"}, {"han", "hcoll", "portals4"},
                "a recovery needs ftagree, and hangs in han, hcoll and portals4");
  if (merger.given("btl")) merger.select("btl", {"self"}, {"usnic"}, "usnic cannot do ULFM");
  merger.need(
      "async_mpi_finalize", "1",
      listHas({"1", "true", "yes", "enabled"}, merger.given("async_mpi_finalize").value_or("")),
      "without it MPI_Finalize often hangs after a failure");
  // In microseconds. A rank hears of a death only at a tick, and by default that takes 10 ms.
  merger.prefer("mpi_event_tick_rate", "1000");
  // For these two, see test/openmpi. Open MPI's help says that 2 is the star, but its code takes 3.
  merger.need("coll_ftagree_era_topology", "3", merger.given("coll_ftagree_era_topology") == "3",
              "a recovery may hang unless agreements have the shape of a star");
  const std::string cutoff = merger.given("mpi_add_procs_cutoff").value_or("0");
  merger.need("mpi_add_procs_cutoff", std::to_string(ranks + 1),
              std::strtoll(cutoff.c_str(), nullptr, 0) > ranks,
              "across hosts a recovery may hang unless it exceeds the number of ranks");
  // That takes a message between each pair of ranks. On a larger communicator Open MPI's own graph
  // gives a rank 16 neighbours or more.
  constexpr int mostRanksThatAllTellEachOther = 256;
  if (ranks > mostRanksThatAllTellEachOther) return;
  merger.need("mpi_ft_reliable_bcast", "2", merger.given("mpi_ft_reliable_bcast") == "2",
              "after several deaths a rank may hang unless each revocation goes to all");
}

}  // namespace

MpiSettings settleMpiSettings(Options& options) {
  const bool local = runsOnThisMachine(options);
  spellExportsAsMca(options.mpirunOptions);
  Merger merger(options);
  if (options.usesUlfm()) addWhatUlfmNeeds(merger, options.ranks);
  if (local && mpiHasUlfm) merger.prefer("btl", "self,sm");
  // Debian turns off the only kind of window that Open MPI 4 can open on a single rank.
  if (local && !mpiHasUlfm) merger.prefer("osc", "^ucx");
  return merger.settings;
}

}  // namespace ESR::Run
