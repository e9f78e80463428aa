esr_add_test_program(differential SOURCES DrawnProblem.cpp DrawnSystem.cpp Twins.cpp main.cpp DEPENDS ESR::belos)
