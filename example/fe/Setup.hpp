// The command line, the solver's parameters and the preconditioner.
#pragma once

#include <Teuchos_ParameterList.hpp>

#include "Model.hpp"

struct Options {
  Options(int argc, char** argv);

  int side = 48;
  int steps = 10;
  std::string out = "field.txt";
  Teuchos::RCP<Teuchos::ParameterList> solver = Teuchos::parameterList();
};

// Gives the problem a MueLu whose coarse levels move to fewer ranks, and sets it.
void precondition(Problem& problem, const State& state);
