esr_add_package(belos
  SOURCES BelosOutput.cpp Context.cpp Manager.cpp ParameterReader.cpp Parameters.cpp SolMgr.cpp
  DEPENDS ESR::cg)
