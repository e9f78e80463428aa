#include <gmock/gmock.h>

#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include "run/Machine.hpp"
#include "run/MpiSettings.hpp"
#include "run/Processes.hpp"
#include "run/SignRounds.hpp"
#include "run/Tally.hpp"
#include "run/Threads.hpp"
#include "run/WarningFilter.hpp"
#include "support/Scratch.hpp"

namespace ESR::Run {
namespace {

// Such as "X0=3 L1=2": a kind, a rank and a value each. All three ranks have started.
Tally tallyOf(const std::string& script) {
  Tally tally(3);
  for (int rank = 0; rank < 3; ++rank) tally.add({Evidence::Kind::Started, rank, 100 + rank});
  std::istringstream words(script);
  for (std::string word; words >> word;) {
    tally.add({static_cast<Evidence::Kind>(word[0]), word[1] - '0', std::stoi(word.substr(3))});
  }
  return tally;
}

TEST(PlainTally, SuccessNeedsEveryRankThatTheJobNeeded) {
  const std::vector<std::pair<std::string, int>> cases{{"X0=0 X1=0 X2=0", 0},
                                                       {"", 3},
                                                       {"X0=0 X1=0", 3},
                                                       {"X0=0 X1=0 F2=-1", 3},
                                                       {"L0=2 X0=0 X1=0", 0},
                                                       {"L0=2 X0=0 X1=1", 1},
                                                       {"W2=0 X0=0 X1=0", 0},
                                                       {"W2=0 L0=1 D2=0 X0=0", 3},
                                                       {"W2=0 X2=0", 3},
                                                       {"W2=0 L2=0 L2=1 X2=0", 3},
                                                       {"F1=0", 0},
                                                       {"K0=5 K1=5 K2=5 N0=1 N1=0 X0=0 X1=0", 0},
                                                       {"K0=5 K1=5 K2=6 N0=1 N1=0 X0=0 X1=0", 3},
                                                       {"K0=5 K1=5 N0=1 N1=0 X0=0 X1=0", 3},
                                                       {"N0=1 N1=0 N2=0", 3},
                                                       {"N0=1 N1=0 N2=0 X1=0 X2=0", 3},
                                                       {"N0=1 N1=0 N2=0 F0=-1 X1=0 X2=0", 0},
                                                       {"N0=1 N1=0 N2=0 K0=0 K1=0 X0=0 X1=0", 3}};
  for (const auto& [script, status] : cases) {
    EXPECT_EQ(tallyOf(script).verdict(0).status, status) << script;
  }
  EXPECT_EQ(Tally(3).verdict(0).status, 3);
  EXPECT_EQ(Tally(3).verdict(7).status, 7);
}

TEST(PlainTally, OnlyLostProcessesAreWorthARestart) {
  EXPECT_TRUE(tallyOf("").verdict(0).worthRestarting);
  EXPECT_TRUE(tallyOf("L0=2 X0=3 X1=3").verdict(3).worthRestarting);
  EXPECT_FALSE(tallyOf("X0=3 X1=3 X2=3").verdict(3).worthRestarting);
  EXPECT_FALSE(tallyOf("X0=2").verdict(2).worthRestarting);
}

TEST(PlainTally, AProgramMayWorkOnAfterFinalizeUnlessARankWasLost) {
  EXPECT_FALSE(tallyOf("F0=-1 F1=-1 F2=-1").waitingForFinalize());
  EXPECT_FALSE(tallyOf("L0=2 F0=-1").waitingForFinalize());
  EXPECT_TRUE(tallyOf("L0=2 F0=-1 F1=-1").waitingForFinalize());
  EXPECT_EQ(tallyOf("L0=2 F0=-1 F1=-1").verdict(std::nullopt).status, 0);
  EXPECT_FALSE(tallyOf("L0=2 F0=0 F1=0 X0=0 X1=0").waitingForFinalize());
  EXPECT_EQ(tallyOf("L0=2 C0=1 C1=1 F0=-1 F1=-1").verdict(std::nullopt).status, 3);
  EXPECT_EQ(tallyOf("L0=2 F0=1 F1=1").verdict(std::nullopt).status, 1);
}

TEST(PlainTally, AMissingProcessMattersOnlyUntilTheLibraryCanHandleIt) {
  EXPECT_FALSE(tallyOf("").diedDuringStart(3));
  EXPECT_TRUE(tallyOf("").diedDuringStart(2));
  EXPECT_FALSE(tallyOf("X1=0").diedDuringStart(2));
  EXPECT_FALSE(tallyOf("J0=0").diedDuringStart(2));
  EXPECT_TRUE(tallyOf("J0=0").diedDuringStart(2, true));
  EXPECT_FALSE(tallyOf("J0=0").diedDuringStart(3, true));
  EXPECT_FALSE(tallyOf("J0=0 J1=0 J2=0").diedDuringStart(2, true));
  EXPECT_TRUE(tallyOf("J0=0 J1=0 J2=0 B0=1").diedDuringStart(2));
  EXPECT_FALSE(tallyOf("J0=0 B0=1").diedDuringStart(3));
  EXPECT_FALSE(tallyOf("J0=0 B0=1 B0=0").diedDuringStart(2));
  EXPECT_FALSE(tallyOf("J0=0 J1=0 B0=1 L1=0").diedDuringStart(2));
}

TEST(PlainProcesses, AChildThatIsDeadButNotReapedDoesNotCount) {
  const std::optional<std::size_t> before = countChildren(getpid());
  const pid_t child = fork();
  if (child == 0) _exit(0);
  siginfo_t unused{};
  ASSERT_EQ(waitid(P_PID, child, &unused, WEXITED | WNOWAIT), 0);
  EXPECT_EQ(countChildren(getpid()), before);
  waitpid(child, nullptr, 0);
}

TEST(PlainTally, ADeadRankDoesNotKeepARecoveryOpen) {
  EXPECT_TRUE(tallyOf("R0=0 R1=0 C0=0").recovering());
  EXPECT_FALSE(tallyOf("R0=0 R1=0 L0=1 C0=0").recovering());
}

TEST(PlainTally, ARankThatEndsOfItsOwnWillEndsTheJob) {
  const std::vector<std::tuple<std::string, int, bool>> cases{
      {"Q1=7", 7, false},       {"A0=7", 7, false},
      {"A0=256", 3, false},     {"Q1=0 R0=0", 3, false},
      {"Q1=0 F0=-1", 3, false}, {"Q1=0 A0=75", 3, false},
      {"A0=75", 3, true},       {"F1=-1 X1=7 A0=75", 7, false},
      {"L0=2 Q0=3", 3, true}};
  for (const auto& [script, status, restart] : cases) {
    const Verdict verdict = tallyOf(script).ending().value_or(Verdict{});
    EXPECT_EQ(verdict.status, status) << script;
    EXPECT_EQ(verdict.worthRestarting, restart) << script;
  }
  for (const char* script : {"Q0=0 Q1=0", "F1=-1 X1=7", "W2=0 V2=0 Q2=0 F0=-1", "F0=0 A1=75"})
    EXPECT_FALSE(tallyOf(script).ending()) << script;
}

TEST(PlainTally, MpirunMayKnowMoreThanTheRecords) {
  const auto call = abortReported("MPI_ABORT was invoked on rank 1 in c\n  Errorcode: 75\n");
  EXPECT_EQ(tallyOf("J0=0 A0=75").ending(call)->status, 75);
  EXPECT_FALSE(tallyOf("J0=0").ending(call));
  EXPECT_EQ(tallyOf("").ending({}, 7)->status, 7);
  for (const int status : {0, 1, 75, 137}) EXPECT_FALSE(tallyOf("").ending({}, status));
}

TEST(PlainMpiSettings, WhatUlfmNeedsIsMergedIntoTheCommandLine) {
  if (!mpiHasUlfm) GTEST_SKIP() << "needs ULFM";
  const std::vector<std::tuple<std::string, std::string, std::string, bool>> cases{
      {"pml", "ucx", "ob1", true},
      {"pml", "^ucx", "ob1", false},
      {"coll", "^ucc", "^ucc,han,hcoll,portals4", false},
      {"coll", "^han,ftagree", "^han,hcoll,portals4", true},
      {"coll", "han,tuned", "tuned,ftagree,basic,libnbc,self", true},
      {"btl", "tcp,self", "tcp,self", false},
      {"coll_ftagree_era_topology", "1", "1", true},
      {"mpi_ft_reliable_bcast", "1", "1", true},
      {"mpi_add_procs_cutoff", "0", "0", true}};
  for (const auto& [name, given, used, noted] : cases) {
    Options options = parseOptions({"-n", "1", "--mca", name, given, "--", "p"});
    EXPECT_EQ(settleMpiSettings(options).notes.size(), noted ? 1U : 0U) << given;
    EXPECT_THAT(options.mpirunOptions, testing::ElementsAre("--mca", name, used));
  }
}

TEST(PlainThreads, EachGetsACoreWhereThereAreEnough) {
  const auto placed = [](std::vector<std::string> words, std::optional<int> cores) {
    words.insert(words.end(), {"-n", "2", "--", "p"});
    Options options = parseOptions(words);
    MpiSettings settings;
    placeThreads(options, settings, cores);
    std::string line;
    for (const std::string& word : options.mpirunOptions) line += word + ' ';
    for (const auto& [name, value] : settings.variables)
      line.append(name).append("=").append(value).append(" ");
    return line;
  };
  using testing::AllOf, testing::HasSubstr, testing::Not;
  const auto bound = AllOf(HasSubstr("--map-by slot:PE=3 "), HasSubstr("-x OMP_PROC_BIND "));
  EXPECT_THAT(placed({"--threads=3"}, 6), AllOf(bound, HasSubstr("OMP_NUM_THREADS=3 ")));
  EXPECT_THAT(placed({"--threads=3"}, std::nullopt), bound);
  EXPECT_THAT(placed({"--threads=3"}, 5), AllOf(HasSubstr("--bind-to none "), Not(bound)));
  EXPECT_EQ(placed({"--threads=3", "--bind-to", "numa"}, 6),
            "-x OMP_NUM_THREADS --bind-to numa OMP_NUM_THREADS=3 ");
  EXPECT_THAT(placed({"--threads=1"}, 6), Not(HasSubstr("--")));
  EXPECT_THAT(placed({"-x", "OMP_NUM_THREADS=3", "-x", "OMP_PROC_BIND=close"}, 6),
              AllOf(bound, HasSubstr("OMP_PROC_BIND=close "), Not(HasSubstr("spread"))));
  for (const char* own : {"--bynode", "-npersocket", "rmaps_default_mapping_policy"})
    EXPECT_EQ(placed({own}, 6), std::string(own) + ' ');
  EXPECT_THROW(placed({"--threads=0"}, 6), std::invalid_argument);
}

TEST(PlainMachine, ADefaultHostFileMayNameOtherHosts) {
  const ESR::Test::Scratch scratch;
  const std::string file = scratch.path + "/hosts";
  const Options plain = parseOptions({"-n", "2", "--", "p"});
  const Options named =
      parseOptions({"-n", "2", "--prtemca", "prte_default_hostfile", file, "--", "p"});
  std::ofstream(file) << "# far\nlocalhost slots=2\n";
  EXPECT_EQ(runsOnThisMachine(named), runsOnThisMachine(plain));
  std::ofstream(file) << "far slots=2\n";
  EXPECT_FALSE(runsOnThisMachine(named));
  setenv("PRTE_MCA_prte_default_hostfile", file.c_str(), 1);
  EXPECT_FALSE(runsOnThisMachine(plain));
  unsetenv("PRTE_MCA_prte_default_hostfile");
}

TEST(PlainRecordFilter, FindsRecordsWhereverTheStreamIsCut) {
  const std::string stream = "half a li\x1eT7 X 12 3\nne\n\x1e\x1eT7 L 0 5\n\x1eT8 X 1 1\n\x1eT";
  for (std::size_t cut = 0; cut <= stream.size(); ++cut) {
    RecordFilter filter("T7");
    std::vector<Record> records;
    std::string text = filter.feed(stream.substr(0, cut), records);
    text += filter.feed(stream.substr(cut), records);
    EXPECT_EQ(text + filter.rest(), "half a line\n\x1e\x1eT8 X 1 1\n\x1eT");
    ASSERT_EQ(records.size(), 2U);
    EXPECT_EQ(records[0].rank, 12);
    EXPECT_EQ(records[1].value, 5);
  }
}

TEST(PlainWarningFilter, DropsOnlyTheWarningOfMpiIoWhereverTheStreamIsCut) {
  const std::string rule = std::string(74, '-') + '\n';
  const std::string other = rule + "WARNING: The selected 'osc' module\n" + rule;
  const std::string stream =
      "a\n" + rule + "WARNING: The selected 'io' module x\n" + rule + '\0' + other;
  for (std::size_t cut = 0; cut <= stream.size(); ++cut) {
    WarningFilter filter;
    std::string text = filter.feed(stream.substr(0, cut));
    text += filter.feed(stream.substr(cut));
    EXPECT_EQ(text + filter.takeRest(), "a\n" + other);
  }
  EXPECT_EQ(WarningFilter().feed("a\n1 more process has sent help message help-mpi-ft.txt / "
                                 "module:untested:failundef\nb\n"),
            "a\nb\n");
}

// The ranks and the list that are left, or nothing if a host is not known.
std::string without(const std::vector<std::string>& lost, RanksByHost seen,
                    std::vector<std::string> words) {
  words.insert(words.end(), {"--", "p"});
  Options options = parseOptions(words);
  for (const std::string& host : lost) {
    if (!leaveOut(host, seen, options)) return {};
  }
  EXPECT_THAT(options.mpirunOptions, testing::ElementsAre("-H", testing::_));
  return std::to_string(options.ranks) + " on " + options.mpirunOptions.back();
}

TEST(PlainHosts, ALostHostIsLeftOutWithItsRanks) {
  const std::vector<std::string> listed{"-n", "6", "-H", "a:2", "-H", "b.example:3,bb"};
  EXPECT_EQ(without({"z"}, {}, listed), "");
  EXPECT_EQ(without({"b"}, {}, listed), "3 on a:2,bb:1");

  const RanksByHost seen{{"a", 3}, {"b.example", 2}, {"c", 1}};
  EXPECT_EQ(without({"b", "c"}, seen, {"-n", "6"}), "3 on a:3");
  EXPECT_EQ(without({"b", "b"}, seen, {"-n", "6"}), "");
  EXPECT_EQ(without({"idle"}, seen, {"-n", "6"}), "6 on a:3,b.example:2,c:1");

  const ESR::Test::Scratch scratch;
  std::ofstream(scratch.path + "/hosts") << "# ours\na slots=4\n\nb # slots=9\nc\nc\nd\n";
  EXPECT_EQ(without({"d"}, {{"d", 2}}, {"-n", "9", "--hostfile", scratch.path + "/hosts"}),
            "7 on a:4,b:*,c:2");
}

TEST(PlainHosts, AListedHostWithoutRanksTakesThePlaceOfALostOne) {
  const RanksByHost seen{{"a", 4}, {"b", 4}};
  const auto list = [](const char* hosts) {
    return std::vector<std::string>{"-n", "8", "-H", hosts};
  };
  EXPECT_EQ(without({"a"}, seen, list("a:4,b:4,c:4")), "8 on b:4,c:4");
  EXPECT_EQ(without({"a"}, seen, list("a:4,b:4,c:*")), "8 on b:4,c:*");
  EXPECT_EQ(without({"a"}, seen, list("a:4,b:4,c:2,d:1")), "7 on b:4,c:2,d:1");
  EXPECT_EQ(without({"a", "b"}, seen, list("a:4,b:4,c:4")), "4 on c:4");
  EXPECT_EQ(without({"c"}, seen, list("a:4,b:4,c:4")), "8 on a:4,b:4");
  EXPECT_EQ(without({"a", "c"}, seen, list("a:4,b:4,c:4")), "4 on b:4");
  EXPECT_EQ(without({"a"}, {}, list("a:4,b:4,c:4")), "8 on b:4,c:4");
  // b may have been slow to start.
  EXPECT_EQ(without({"a"}, {{"a", 4}}, list("a:4,b:4")), "4 on b:4");
}

TEST(PlainSignRounds, OnlyTheSignsOfOthersCountAgainstARank) {
  SignRounds rounds(3, 1);
  double now = 0;
  const auto giveSigns = [&](int count, double gap, const std::vector<int>& ranks) {
    for (int i = 0; i < count; ++i) {
      now += gap;
      for (const int rank : ranks) rounds.hear(rank, now);
    }
  };
  giveSigns(5, 1, {0, 1, 2});
  giveSigns(1, 1000, {2, 1});  // The job was suspended.
  giveSigns(50, 0, {1});       // mpirun was, and passes on all of one rank's first.
  EXPECT_LE(rounds.missedBy(0), 1);
  giveSigns(2, 1, {0, 1, 2});
  giveSigns(10, 1, {1, 2});
  EXPECT_THAT(rounds.missedBy(0), testing::AnyOf(9, 10));
  EXPECT_EQ(rounds.missedBy(1) + rounds.missedBy(2), 0);
  rounds.ignore(0);
  giveSigns(20, 1, {1});
  EXPECT_EQ(rounds.missedBy(0), 0);
}

TEST(PlainRunOptions, AVisitReachesAHostAsTheJobDoes) {
  const Options options = parseOptions({"-n", "4", "--map-by", "node", "--prtemca", "a", "--prefix",
                                        "-H", "h:4", "--prefix=/opt", "-x", "V", "--", "p"});
  const std::vector<std::string> command = mpirunCommandForOneProcess(options, "h");
  EXPECT_THAT(std::vector(command.begin() + 1, command.end()),
              testing::ElementsAre("-n", "1", "-H", "h", "--bind-to", "none", "--prtemca", "a",
                                   "--prefix", "--prefix=/opt"));
}

TEST(PlainRunOptions, TheSilenceTimeoutIsOffOrAtLeastASecond) {
  const auto timeout = [](const std::string& text) {
    return parseOptions({"-n", "1", "--silence-timeout=" + text, "--", "p"}).silenceTimeout;
  };
  EXPECT_EQ(timeout("0"), 0);
  EXPECT_EQ(timeout("1.5"), 1.5);
  for (const char* text : {"0.5", "-1", "nan", "5m", ""})
    EXPECT_THROW(timeout(text), std::invalid_argument) << text;
}

TEST(PlainRunOptions, WhatIsNotOursGoesToMpirun) {
  const Options options =
      parseOptions({"-H", "a,b", "--restarts=2", "-n", "4", "--", "p", "-n", "--"});
  EXPECT_EQ(options.ranks, 4);
  EXPECT_EQ(options.restarts, 2);
  EXPECT_THAT(options.mpirunOptions, testing::ElementsAre("-H", "a,b"));
  EXPECT_THAT(options.program, testing::ElementsAre("p", "-n", "--"));
  EXPECT_FALSE(runsOnThisMachine(options));
  EXPECT_THROW(parseOptions({"-n", "0", "--", "p"}), std::invalid_argument);
  EXPECT_THROW(parseOptions({"-n", "2", "p"}), std::invalid_argument);
}

}  // namespace
}  // namespace ESR::Run
