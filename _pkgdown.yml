template:
  bootstrap: 5

articles:
  - title: Using stackreg
    navbar: ~
    contents: [stackreg, returns, demand]
  - title: Breiman's paper
    navbar: Breiman's paper
    contents: [trees, subsets-ridge, non-negative]

reference:
  - title: Fit, read and predict
    contents:
      - stackreg
      - predict.stackreg
      - level_one
      - print.stackreg
      - plot.stackreg
      - permutation_importance
  - title: Learners
    contents:
      - has_concept("learners")
  - title: Learners from other packages
    contents:
      - has_concept("outside learners")
  - title: Folds
    contents:
      - has_concept("folds")
  - title: Combiners
    contents:
      - starts_with("combine_")
      - gate_weights
      - solve_nnls
  - title: Change a fit
    contents: [recombine, add_learners, slim, as_tree, as_linear]
  - title: Honest error
    contents: [assess, print.stackreg_assessment, stackreg-intervals]
  - title: Existing forecasts
    contents: [stack_predictions, predict.stackreg_predictions, bootstrap_weights]
  - title: Inside other tools
    contents: [SL.stackreg, stacked_model, tidy.stackreg]
  - title: Breiman's paper
    contents: [stackreg-theory, breiman_design, breiman_simulation]
  - title: Limits and errors
    contents: [stackreg-limits, stackreg-conditions]
