format: jb-book
root: book/intro
parts:
  - caption: Findings
    chapters:
      - file: notebooks/scorecard
      - file: book/exhibits
      - file: notebooks/head_to_head
      - file: notebooks/real_logs
  - caption: Your own data
    chapters:
      - file: book/guide
      - file: book/incidents
      - file: notebooks/your_data
      - file: notebooks/your_comparison
      - file: notebooks/tour
  - caption: BETH
    chapters:
      - file: notebooks/beth_data
      - file: notebooks/beth_models
      - file: notebooks/beth_sensitivity
      - file: notebooks/beth_limits
      - file: notebooks/beth_behaviour
  - caption: F-CBCT
    chapters:
      - file: notebooks/fcbct_method
      - file: notebooks/fcbct_membership
      - file: notebooks/fcbct_tuning
      - file: notebooks/fcbct_comparison
      - file: notebooks/fcbct_readings
      - file: notebooks/fcbct_plus
  - caption: IFRSCAD
    chapters:
      - file: notebooks/ifrscad_rules
      - file: notebooks/ifrscad_comparison
      - file: notebooks/ifrscad_readings
      - file: notebooks/ifrscad_complexity
      - file: notebooks/ifrscad_rulebook
  - caption: Method notes
    chapters:
      - file: book/methods_beth
        title: BETH
      - file: book/methods_fcbct
        title: F-CBCT
      - file: book/methods_ifrscad
        title: IFRSCAD
      - file: book/methods_ifrscad_comparison
        title: IFRSCAD's comparison
      - file: book/methods_rulebook
        title: The rule book
      - file: book/methods_ensemble
        title: The ensemble
      - file: book/development_data
  - caption: Reference
    chapters:
      - file: book/detect_reference
      - file: book/files
      - file: book/saved_models
      - file: book/building
      - file: book/own_paper
      - file: book/data
      - file: book/performance
      - file: book/api
      - file: book/contributing
      - file: book/bibliography
