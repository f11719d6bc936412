format: jb-book
root: book/intro
parts:
  - caption: Findings
    chapters:
      - file: notebooks/scorecard
      - file: book/exhibits
      - file: notebooks/head_to_head
  - caption: Your own data
    chapters:
      - file: book/guide
      - file: notebooks/your_data
      - file: notebooks/tour
  - caption: BETH
    chapters:
      - file: notebooks/beth_data
      - file: notebooks/beth_models
      - file: notebooks/beth_sensitivity
      - file: notebooks/beth_limits
  - caption: F-CBCT
    chapters:
      - file: notebooks/fcbct_method
      - file: notebooks/fcbct_membership
      - file: notebooks/fcbct_tuning
      - file: notebooks/fcbct_comparison
  - caption: IFRSCAD
    chapters:
      - file: notebooks/ifrscad_rules
      - file: notebooks/ifrscad_comparison
      - file: notebooks/ifrscad_complexity
  - caption: Method notes
    chapters:
      - file: book/methods_beth
        title: BETH
      - file: book/methods_fcbct
        title: F-CBCT
      - file: book/methods_ifrscad
        title: IFRSCAD and the rule book
      - file: book/methods_ifrscad_comparison
        title: IFRSCAD's comparison
      - file: book/methods_ensemble
        title: The ensemble
  - caption: Reference
    chapters:
      - file: book/building
      - file: book/data
      - file: book/performance
      - file: book/api
      - file: book/contributing
      - file: book/bibliography
