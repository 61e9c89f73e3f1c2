version: v2
lint:
  use: [STANDARD]
  # The four calls that reach a back end share their messages, so that each reply can feed the next.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_REQUEST_STANDARD_NAME, RPC_RESPONSE_STANDARD_NAME]
  # These names are Crossplane's.
  ignore_only:
    ENUM_VALUE_PREFIX: [apiextensions]
