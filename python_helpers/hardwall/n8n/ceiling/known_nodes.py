"""The nodes whose model calls are known. A test holds them to the pinned n8n's descriptions."""

from hardwall.n8n.workflows import kinds

UNCOUNTABLE = frozenset({kinds.LANGCHAIN_CODE, "microsoftAgent365Trigger", "toolExecutor"})
"""n8n's nodes that take a model or tools, and whose settings do not say how often they use them."""

# n8n's nodes that start no model call. A chat model is counted at the node that uses it.
_FREE = """
    actionNetwork activeCampaign activeCampaignTrigger acuitySchedulingTrigger adalo affinity
    affinityTrigger aggregate agileCrm airtable airtableTrigger airtop aiTransform amqp amqpTrigger
    apiTemplateIo asana asanaTrigger autopilot autopilotTrigger awsCertificateManager awsCognito
    awsComprehend awsDynamoDb awsElb awsIam awsLambda awsRekognition awsS3 awsSes awsSns
    awsSnsTrigger awsSqs awsTextract awsTranscribe azureCosmosDb azureStorage bambooHr bannerbear
    baserow beeminder bitbucketTrigger bitly bitwarden box boxTrigger Brandfetch bubble
    calendlyTrigger calTrigger chargebee chargebeeTrigger chat chatHubVectorStorePGVector
    chatHubVectorStorePinecone chatHubVectorStoreQdrant chatTrigger circleCi ciscoWebex
    ciscoWebexTrigger citrixAdc clearbit clickUp clickUpTrigger clockify clockifyTrigger cloudflare
    cockpit coda code coinGecko compareDatasets compression confluence contentful convertKit
    convertKitTrigger convertToFile copper copperTrigger cortex crateDb cron crypto currents
    currentsTrigger customerIo customerIoTrigger databricks databricksTrigger dataTable dateTime
    debugHelper deepL demio dhl discord discourse disqus documentBinaryInputLoader
    documentDefaultDataLoader documentGithubLoader documentJsonInputLoader drift dropbox dropcontact
    dynamicCredentialCheck e2eTest e2eTestPollingTrigger editImage egoi elasticsearch
    elasticSecurity emailReadImap emailSend embeddingsAwsBedrock embeddingsAzureOpenAi
    embeddingsCohere embeddingsDatabricks embeddingsGoogleGemini embeddingsGoogleVertex
    embeddingsHuggingFaceInference embeddingsLemonade embeddingsMistralCloud embeddingsNvidia
    embeddingsOllama embeddingsOpenAi embeddingsOracleDb emelia emeliaTrigger erpNext errorTrigger
    evaluationTrigger eventbriteTrigger executeCommand executeWorkflowTrigger executionData
    extractFromFile facebookGraphApi facebookLeadAdsTrigger facebookTrigger figmaTrigger filemaker
    filter flow flowTrigger form formIoTrigger formstackTrigger formTrigger freshdesk freshservice
    freshworksCrm ftp function functionItem getResponse getResponseTrigger ghost git github
    githubTrigger gitlab gitlabTrigger gmail gmailTrigger gong googleAds googleAnalytics
    googleBigQuery googleBooks googleBusinessProfile googleBusinessProfileTrigger googleCalendar
    googleCalendarTrigger googleChat googleCloudNaturalLanguage googleCloudStorage googleContacts
    googleDocs googleDrive googleDriveTrigger googleFirebaseCloudFirestore
    googleFirebaseRealtimeDatabase googlePerspective googleSheets googleSheetsTrigger googleSlides
    googleTasks googleTranslate gotify goToWebinar grafana graphql grist gSuiteAdmin gumroadTrigger
    hackerNews haloPSA harvest helpScout helpScoutTrigger highLevel homeAssistant html htmlExtract
    httpRequest hubspot hubspotTrigger humanticAi hunter iCal if intercom interval invoiceNinja
    invoiceNinjaTrigger itemLists iterable jenkins jira jiraTrigger jotFormTrigger jwt kafka
    kafkaTrigger keap keapTrigger koBoToolbox koBoToolboxTrigger ldap lemlist lemlistTrigger limit
    line linear linearTrigger lingvaNex linkedIn lmChatAlibabaCloud lmChatAnthropic lmChatAwsBedrock
    lmChatAzureOpenAi lmChatCohere lmChatDatabricks lmChatDeepSeek lmChatGoogleGemini
    lmChatGoogleVertex lmChatGroq lmChatLemonade lmChatMinimax lmChatMistralCloud lmChatMoonshot
    lmChatNvidia lmChatOllama lmChatOpenAi lmChatOpenRouter lmChatVercelAiGateway lmChatXAiGrok
    lmCohere lmLemonade lmOllama lmOpenAi lmOpenHuggingFaceInference localFileTrigger loneScale
    loneScaleTrigger magento2 mailcheck mailchimp mailchimpTrigger mailerLite mailerLiteTrigger
    mailgun mailjet mailjetTrigger mandrill manualChatTrigger manualTrigger markdown marketstack
    matrix mattermost mautic mauticTrigger mcpClient mcpClientTool mcpRegistryClientTool medium
    memoryBufferWindow memoryChatRetriever memoryManager memoryMongoDbChat memoryMotorhead
    memoryPostgresChat memoryRedisChat memoryXata memoryZep merge messageBird metabase
    microsoftDataverse microsoftDynamicsCrm microsoftEntra microsoftExcel microsoftExcelSharePoint
    microsoftGraphSecurity microsoftOneDrive microsoftOneDriveTrigger microsoftOutlook
    microsoftOutlookTrigger microsoftSharePoint microsoftSql microsoftTeams microsoftTeamsTrigger
    microsoftToDo mindee misp mocean mondayCom mongoDb monicaCrm moveBinaryData mqtt mqttTrigger
    msg91 mySql n8n n8nTrainingCustomerDatastore n8nTrainingCustomerMessenger n8nTrigger nasa
    netlify netlifyTrigger nextCloud nocoDb noOp notion notionTrigger npm odoo okta oneSimpleApi
    onfleet onfleetTrigger openThesaurus openWeatherMap oracleDatabase orbit oura
    outputParserItemList paddle pagerDuty payPal payPalTrigger peekalink phantombuster philipsHue
    pipedrive pipedriveTrigger plivo postBin postgres postgresTrigger postHog postmarkTrigger
    profitWell pushbullet pushcut pushcutTrigger pushover questDb quickbase quickbooks quickChart
    rabbitmq rabbitmqTrigger raindrop readBinaryFile readBinaryFiles readPDF readWriteFile reddit
    redis redisTrigger removeDuplicates renameKeys rerankerCohere respondToWebhook
    retrieverVectorStore rocketchat rssFeedRead rssFeedReadTrigger rundeck s3 salesforce
    salesforceTrigger salesmate scheduleTrigger seaTable seaTableTrigger securityScorecard segment
    sendGrid sendInBlue sendInBlueTrigger sendy sentryIo serviceNow set shopify shopifyTrigger
    signl4 simulate simulateTrigger slack slackTrigger sms77 snowflake sort splitInBatches splitOut
    splunk spotify spreadsheetFile sseTrigger ssh stackby stickyNote stopAndError storyblok strapi
    strava stravaTrigger stripe stripeTrigger summarize supabase surveyMonkeyTrigger switch
    syncroMsp taiga taigaTrigger tapfiliate telegram telegramTrigger
    textSplitterCharacterTextSplitter textSplitterRecursiveCharacterTextSplitter
    textSplitterTokenSplitter theHive theHiveProject theHiveProjectTrigger theHiveTrigger timeSaved
    timescaleDb todoist togglTrigger toolCalculator toolCode toolHttpRequest toolSearXng toolSerpApi
    toolThink toolWikipedia toolWolframAlpha totp travisCi trello trelloTrigger twake twilio
    twilioTrigger twist twitter typeformTrigger unleashedSoftware uplead uproc uptimeRobot urlScanIo
    vectorStoreAzureAISearch vectorStoreChromaDB vectorStoreInMemory vectorStoreInMemoryInsert
    vectorStoreInMemoryLoad vectorStoreMilvus vectorStoreMongoDBAtlas vectorStoreOracleDBVector
    vectorStorePGVector vectorStorePinecone vectorStorePineconeInsert vectorStorePineconeLoad
    vectorStoreQdrant vectorStoreRedis vectorStoreSupabase vectorStoreSupabaseInsert
    vectorStoreSupabaseLoad vectorStoreWeaviate vectorStoreZep vectorStoreZepInsert
    vectorStoreZepLoad venafiTlsProtectCloud venafiTlsProtectCloudTrigger venafiTlsProtectDatacenter
    vero vonage wait webflow webflowTrigger webhook wekan whatsApp whatsAppTrigger wise wiseTrigger
    wooCommerce wooCommerceTrigger wordpress workableTrigger workflowTrigger writeBinaryFile
    wufooTrigger xero xml yourls youTube zammad zendesk zendeskTrigger zohoCrm zoom zulip
"""
FREE_KINDS = frozenset(_FREE.split())
_OWN = {kinds.GATE, kinds.WALL, kinds.OUTCOME}
KNOWN = kinds.SPENDERS | kinds.RELAYS | FREE_KINDS | {f"{kind}Tool" for kind in FREE_KINDS | _OWN}
KNOWN |= {*_OWN, "start"}
