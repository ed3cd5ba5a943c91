enableGlobalCache: false
enableScripts: false
enableTelemetry: false
