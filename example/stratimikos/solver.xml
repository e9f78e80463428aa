<ParameterList>
  <Parameter name="Linear Solver Type" type="string" value="ESR PCG"/>
  <Parameter name="Preconditioner Type" type="string" value="None"/>
  <ParameterList name="Linear Solver Types">
    <ParameterList name="ESR PCG">
      <Parameter name="Convergence Tolerance" type="double" value="1e-8"/>
      <Parameter name="Maximum Iterations" type="int" value="100000"/>
      <ParameterList name="Preconditioner">
        <Parameter name="Type" type="string" value="RELAXATION"/>
      </ParameterList>
      <ParameterList name="Resilience">
        <Parameter name="Continue After Failure" type="bool" value="true"/>
      </ParameterList>
    </ParameterList>
  </ParameterList>
</ParameterList>
