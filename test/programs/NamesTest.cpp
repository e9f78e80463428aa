// Which names in a parameter list count, which pass, and which are refused.
#include "belos/Parameters.hpp"
#include "support/Ranks.hpp"

namespace ESR::Test {
namespace {

Teuchos::ParameterList listWith(const std::vector<std::string>& path) {
  Teuchos::ParameterList top;
  Teuchos::ParameterList* list = &top;
  for (std::size_t i = 0; i + 1 < path.size(); ++i) list = &list->sublist(path[i]);
  list->set(path.back(), 2);
  return top;
}

TEST(PlainNames, TheOldNameOfTheScalingWins) {
  Teuchos::ParameterList list = *validParameters();
  const Parameters read = readParameters(list.set("Residual Scaling", "None"));
  EXPECT_EQ(read.settings.scaling, Scaling::None);
  EXPECT_EQ(read.described.get<std::string>("Implicit Residual Scaling"), "None");
  EXPECT_THAT(read.warnings, testing::IsEmpty());

  const Parameters both = readParameters(list.set("Implicit Residual Scaling", "Norm of RHS"));
  EXPECT_EQ(both.settings.scaling, Scaling::None);
  EXPECT_THAT(both.warnings, testing::ElementsAre(testing::HasSubstr("which wins")));
}

TEST(PlainNames, OursAreRefusedWhenMisspeltOrMisplaced) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"Resilence", "Period"}, "Did you mean \"Resilience\""},
      {{"resilience", "Period"}, "Did you mean \"Resilience\""},
      {{"Precondtioner", "Type"}, "Did you mean \"Preconditioner\""},
      {{"Private Matrix Cpy"}, "Did you mean \"Private Matrix Copy\""},
      {{"Fault Tolerance", "Tolerated Failures"}, "\"Fault Tolerance\" is unknown"},
      {{"Tolerated Failures"}, "belongs in the sublist \"Resilience\""},
      {{"Tolerated Failure"}, "belongs in the sublist \"Resilience\""},
      {{"NVRAM", "Mirrors"}, "belongs in the sublist \"Resilience\""},
      {{"Mirrors"}, "belongs in the sublist \"Resilience / NVRAM\""},
      {{"Resilience", "Mirrors"}, "belongs in the sublist \"Resilience / NVRAM\""},
      {{"Resilience", "Convergence Tolerance"}, "belongs at the top level"}};
  for (const auto& example : cases) {
    EXPECT_TRUE(throwsWith<InvalidInput>(example.second, [&] {
      readParameters(listWith(example.first));
    })) << example.first[0];
  }
  EXPECT_THROW(readParameters(Teuchos::ParameterList().set("Type", "CHEBYSHEV")), InvalidInput);
}

TEST(PlainNames, ThoseOfOtherSolversPass) {
  for (const char* name : {"Num Blocks", "Maximum Restarts", "Explicit Residual Scaling", "Type",
                           "Flexible Gmres", "Preconditioner Type", "Periodic"}) {
    EXPECT_THAT(readParameters(listWith({name})).warnings, testing::IsEmpty()) << name;
  }
  EXPECT_THAT(readParameters(listWith({"Maximum Iteration"})).warnings,
              testing::ElementsAre(testing::HasSubstr("Did you mean \"Maximum Iterations\"")));
}

}  // namespace
}  // namespace ESR::Test
