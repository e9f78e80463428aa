esr_add_test_program(differential SOURCES DrawnProblem.cpp DrawnSystem.cpp main.cpp DEPENDS ESR::belos)
