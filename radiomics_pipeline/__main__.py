from radiomics_pipeline.cli import main

main()
