"""Theory for any model. Each rule says when it applies, and by default there is none.

The exact rules read a model as polynomials in its draws (`expansion`). The large-sample ones solve its estimating
equations in the population that it describes (`lowering`). `theorist` asks `exact`, and then
`large_samples`.
"""
