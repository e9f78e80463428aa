esr_add_package(stratimikos SOURCES Stratimikos.cpp ThyraToTpetra.cpp
                DEPENDS ESR::belos ESR_Stratimikos)
